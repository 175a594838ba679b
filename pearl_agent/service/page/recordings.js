// The streams that the memory holds but that are not running, and dropping one.

import { get, post } from "./api.js";
import { recall } from "./chat.js";
import { $, el, reconcile } from "./dom.js";
import { changed } from "./names.js";
import { question } from "./question.js";
import { keepFresh } from "./section.js";
import { length } from "./times.js";
import { attempt } from "./toasts.js";

const section = $("#recordings");

async function load() {
  const earlier = (await get("/api/recordings")).filter((each) => !each.served);
  section.hidden = !earlier.length;
  reconcile($("ul", section), earlier, ({ name }) => name, row);
  return true;
}

function row({ name, live, seconds }) {
  const about = `${live ? "Camera" : "Video"} · ${length(seconds)} seen`;
  const onclick = () => attempt(() => drop(name));
  return el(
    "li.card",
    {},
    el("span.words", {}, el("span", {}, name), el("small.muted", {}, about)),
    el("button.quiet", { onclick, "aria-label": `Drop ${name}` }, "Drop"),
  );
}

async function drop(stream) {
  const { message: text } = await get("/api/recordings/dropping", { stream });
  question({ title: `Drop ${stream}?`, text, button: "Drop for good", isFinal: true }, async () => {
    changed(await post("/api/recordings/drop", { stream, confirm: true }), { canUndo: false });
    recall();
  });
}

keepFresh(section, load, { always: true });
