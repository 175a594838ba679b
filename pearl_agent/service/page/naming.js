// Naming someone in the picture. It is held meanwhile, so the name goes to the frame that was seen.

import { send } from "./chat.js";
import { $, isShown } from "./dom.js";
import { focusMark, mark, setMark } from "./mark.js";
import { hold, release, stage } from "./stage.js";
import { on, set } from "./state.js";
import { toast } from "./toasts.js";
import { goTo } from "./views.js";

const MIDDLE = [0.36, 0.2, 0.64, 0.8];
const [form, given] = [$("#naming"), $("#given")];
let holding = Promise.resolve(false);

function begin(time) {
  $("#caption").hidden = true;
  form.hidden = false;
  holding = hold(time).catch((error) => {
    toast(error.message, { isError: true });
    end();
  });
  return holding;
}

function end() {
  const hadFocus = $("#stage").contains(document.activeElement);
  [form.hidden, $("#caption").hidden, given.value] = [true, false, ""];
  setMark(null);
  release();
  if (hadFocus) $("#point").focus();
}

/** Holds a stream at a time, with a box to move or to draw anew. */
export async function pointAt(stream, time) {
  set("selected", stream);
  goTo("live");
  if (!(await begin(time))) return;
  setMark(MIDDLE);
  focusMark();
}

stage.onBox = ({ box }) => {
  // The box was found a moment ago, and fits that frame better than the one on screen.
  if (!stage.isHeld) begin(stage.frame.seen);
  setMark(box);
  given.focus();
};
mark.onBegin = () => stage.isHeld || begin(stage.frame.time);
mark.onDrawn = () => given.focus();

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const [name, box] = [given.value.trim(), mark.box];
  if (!name || !box || !(await holding) || form.hidden) return;
  const { stream, time } = stage.frame;
  end();
  const wait = isShown($("#log")) ? null : toast(`Looking at ${name}…`);
  const turn = await send(`/define "${name}"`, { stream, at: time, box });
  wait?.remove();
  if (isShown($("#log"))) return;
  if (turn.kind === "question") goTo("chat");
  else toast(turn.answer, { isError: turn.kind === "error" });
});

form.addEventListener("reset", end);
$("#point").addEventListener("click", () => pointAt(stage.frame.stream, stage.frame.time));
$("#stage").addEventListener("keydown", (event) => event.key === "Escape" && !form.hidden && end());
on("selected", end);
