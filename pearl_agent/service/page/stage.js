// The large picture of the selected stream, with its boxes. It can be held on one frame.

import { pause } from "./api.js";
import { $, el, isShown, place, reconcile, setText } from "./dom.js";
import { draw, fetchFrame, health, showHealth } from "./frames.js";
import { colour, on, state, streamCalled } from "./state.js";
import { when } from "./times.js";

const INTERVAL = 125;
const IDLE_INTERVAL = 1000;
const [root, picture, canvas] = [$("#stage"), $("#picture"), $("#picture canvas")];

export const stage = {
  /** The one that is drawn. */
  frame: null,
  isHeld: false,
  onBox: () => {},
};
let failure = "";
/** Counts up when a frame that is on its way is no longer wanted. */
let generation = 0;

const side = () => ($("#screen").clientWidth * devicePixelRatio > 1100 ? 1280 : 768);

export async function keepPlaying() {
  while (true) {
    const [began, wanted, stream] = [performance.now(), generation, streamCalled(state.selected)];
    const isDue = stream && state.online && !stage.isHeld && isShown(root);
    if (isDue) {
      try {
        const frame = await fetchFrame(stream.name, { side: side(), boxes: true });
        if (wanted === generation) show(frame);
        else frame.image.close();
      } catch (error) {
        if (wanted === generation) failure = error.message;
      }
    }
    const took = performance.now() - began;
    const isMoving = ["live", "playing"].includes(stream?.state) && !failure;
    // A service that is slow to answer is asked less often.
    const until = began + Math.max(isMoving || !isDue ? INTERVAL : IDLE_INTERVAL, 2 * took);
    do await pause(Math.min(INTERVAL, until - performance.now()));
    while (performance.now() < until - 5 && wanted === generation);
  }
}

/** Stops on the frame at `time`, as the service has it. False if something else came between. */
export async function hold(time) {
  const wanted = ++generation;
  stage.isHeld = true;
  describe();
  const frame = await fetchFrame(state.selected, { side: side(), boxes: true, time });
  if (wanted === generation) show(frame);
  return wanted === generation;
}

export function release() {
  generation++;
  stage.isHeld = false;
  describe();
}

function show(frame) {
  picture.style.setProperty("--ratio", frame.image.width / frame.image.height);
  draw(canvas, frame);
  [stage.frame, failure] = [frame, ""];
  describe();
}

function describe() {
  const [stream, frame] = [streamCalled(state.selected), stage.frame];
  const now = stream && health(stream, frame);
  const trouble = stage.isHeld ? "" : now?.trouble;
  const boxes = frame && !trouble ? frame.boxes : [];
  const names = boxes.map((each) => each.name).filter(Boolean);

  picture.hidden = !frame;
  root.classList.toggle("stale", Boolean(trouble));
  $("#held").hidden = !stage.isHeld || !frame;
  if (frame) setText($("#held"), `Paused at ${when(frame.stream, frame.time)}`);
  canvas.ariaLabel = `${state.selected}${names.length ? `, showing ${names.join(", ")}` : ""}`;
  setText($("#veil"), stream ? veil(frame, trouble) : "No stream is open.");
  setText($("h2", root), stream?.name ?? "");
  showHealth($(".health", root), now ?? { word: "" });
  setText($(".clock", root), frame ? when(frame.stream, frame.time) : "");
  $("#point").disabled = !frame || !state.online;
  showBoxes(boxes);
}

function veil(frame, trouble) {
  if (!frame) return trouble || failure || "Waiting for the first picture…";
  return trouble ? `${trouble}\nThis picture is from ${when(frame.stream, frame.time)}.` : "";
}

const subjects = new WeakMap();

function showBoxes(boxes) {
  let unnamed = 0;
  // Small ones come last, so that they lie on top and can be clicked.
  const area = ({ box: [left, top, right, bottom] }) => (right - left) * (bottom - top);
  const make = () => {
    const node = el("button.box", { onclick: () => stage.onBox(subjects.get(node)) }, el("span"));
    return node;
  };
  reconcile($("#boxes"), boxes, (each) => each.name ?? unnamed++, make, (node, subject) => {
    const label = subject.name ?? (subject.stranger ? `Stranger ${subject.stranger}` : "No name");
    subjects.set(node, subject);
    setText(node.firstChild, label);
    node.ariaLabel = subject.name ? `${label}: name again` : `${label}: give a name`;
    node.style.zIndex = Math.round(100 * (1 - area(subject)));
    node.classList.toggle("high", subject.box[1] < 0.08);
    place(colour(node, subject.name), subject.box);
  });
}

on("selected", () => {
  [stage.frame, failure] = [null, ""];
  release();
});
on("streams online names", describe);
setInterval(describe, 1000);
