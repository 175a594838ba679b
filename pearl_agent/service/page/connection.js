// The one lasting connection to the service, made again whenever it breaks.

import { events, pause } from "./api.js";
import { $, setText } from "./dom.js";
import { emit, on, set, state } from "./state.js";

const SILENCE = 20_000;
const SLOWEST_RETRY = 5000;
const HIDDEN_POLL = 10_000;
const LOST = "Cannot reach the service. Trying again…";

let listening = new AbortController();
let signedIn = () => {};

export async function stayConnected() {
  for (let wait = 0; ; wait = Math.min(SLOWEST_RETRY, wait * 2 + 250)) {
    await pause(wait);
    // Six tabs would use up all of the browser's connections, so a hidden one only polls.
    while (document.hidden) {
      await shownOr(HIDDEN_POLL);
      emit("notice");
    }
    const refusal = await listen();
    if (state.online) wait = 0;
    set("online", false);
    if (refusal?.status === 401) await new Promise((resume) => (signedIn = resume));
    else if (!document.hidden) tell(refusal?.message ?? LOST);
  }
}

/** Until the connection ends. Gives the error if it was the service that refused it. */
async function listen() {
  const own = (listening = new AbortController());
  const giveUpLater = () => setTimeout(() => own.abort(), SILENCE);
  let timer = giveUpLater();
  try {
    for await (const [name, data] of events("/api/events", { signal: own.signal })) {
      clearTimeout(timer);
      timer = giveUpLater();
      if (name === "state") {
        set("streams", data);
        set("online", true);
      } else if (name === "notice" || name === "changed") emit(name);
    }
  } catch (error) {
    if (error.status) return error;
  } finally {
    clearTimeout(timer);
  }
  return null;
}

/** Call once the service has taken the token. */
export const reconnect = () => signedIn();

function shownOr(milliseconds) {
  return new Promise((resume) => {
    const signal = AbortSignal.timeout(milliseconds);
    signal.onabort = resume;
    document.addEventListener("visibilitychange", resume, { signal });
  });
}

function tell(trouble) {
  setText($("#link"), trouble);
  if (trouble) setText($("#starting"), trouble);
}

on("online", () => state.online && tell(""));
on("signed-out", () => state.online && listening.abort());
document.addEventListener("visibilitychange", () => document.hidden && listening.abort());
