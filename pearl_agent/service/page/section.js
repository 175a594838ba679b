// Keeping a section up to date, with its loading, empty and error states.

import { $, el, isShown } from "./dom.js";
import { on, state } from "./state.js";

/**
 * `load` fetches and draws, and says whether there is anything. It runs once at a time: after a
 * change, on coming into view, and `every` so many seconds. Unless `always`, it waits to be seen.
 */
export function keepFresh(section, load, { empty, every, always = false }) {
  const note = $(".state", section);
  let [isDue, isLoading, restsUntil] = [true, false, 0];

  async function run() {
    if (!isDue || isLoading || !(always || isShown(section))) return;
    [isDue, isLoading] = [false, true];
    const began = performance.now();
    try {
      note.replaceChildren(...((await load()) ? [] : [el("p.empty", {}, empty)]));
    } catch (error) {
      const retry = el("button", { onclick: refresh }, "Try again");
      // That the whole service is away is said once, at the top.
      if (state.online) note.replaceChildren(el("p.empty.error", {}, error.message, retry));
    }
    // What is slow to work out, such as a busy week, is asked for less often.
    restsUntil = began + 10 * (performance.now() - began);
    isLoading = false;
    run();
  }

  function refresh() {
    isDue = true;
    run();
  }

  note.replaceChildren(el("p.empty.loading", {}, "Loading…"));
  on("changed view", () => state.online && refresh());
  const isRipe = () => state.online && isShown(section) && performance.now() > restsUntil;
  if (every) setInterval(() => isRipe() && refresh(), every * 1000);
  return refresh;
}
