// Starts the page. Each module sets up its own part as it is imported.

import "./signin.js";
import "./names.js";
import "./notices.js";
import "./recordings.js";
import "./strangers.js";
import "./timeline.js";
import "./watches.js";
import { stayConnected } from "./connection.js";
import { pointAt } from "./naming.js";
import { player } from "./player.js";
import { keepPlaying } from "./stage.js";
import { keepThumbnails } from "./streams.js";

player.onPoint = pointAt;

// Of the browser's six connections these take one each, which leaves three for the user.
stayConnected();
keepPlaying();
keepThumbnails();
