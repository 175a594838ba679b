// The box that the user draws on the picture: with a mouse, a finger or the arrow keys.

import { $, place } from "./dom.js";

const DRAG = 8;
const SMALLEST = 0.02;
const STEP = 0.02;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const [picture, node] = [$("#picture"), $("#mark")];

let drag = null;

export const mark = {
  box: null,
  onBegin: () => {},
  onDrawn: () => {},
};

export function setMark(box) {
  mark.box = box;
  node.hidden = !box;
  if (box) place(node, box);
  else drag = null;
}

export const focusMark = () => node.focus();

const within = (value, least = 0, most = 1) => Math.max(least, Math.min(most, value));

function spot({ clientX, clientY }) {
  const { left, top, width, height } = picture.getBoundingClientRect();
  return [within((clientX - left) / width), within((clientY - top) / height)];
}

function between([x0, y0], [x1, y1]) {
  const [left, top] = [Math.min(x0, x1, 1 - SMALLEST), Math.min(y0, y1, 1 - SMALLEST)];
  return [left, top, Math.max(x0, x1, left + SMALLEST), Math.max(y0, y1, top + SMALLEST)];
}

picture.addEventListener("pointerdown", (event) => {
  if (event.isPrimary && event.button === 0) drag = { first: event, from: spot(event) };
});

picture.addEventListener("pointermove", (event) => {
  if (!event.buttons) drag = null;
  if (event.pointerId !== drag?.first.pointerId) return;
  if (!drag.isDrawing) {
    const { clientX, clientY } = drag.first;
    if (Math.hypot(event.clientX - clientX, event.clientY - clientY) < DRAG) return;
    // Only now, since a captured pointer no longer clicks the box that it is on.
    picture.setPointerCapture(event.pointerId);
    drag.isDrawing = true;
    mark.onBegin();
  }
  setMark(between(drag.from, spot(event)));
});

// Chrome takes a quick stroke for a fling even where nothing scrolls, and drops the next tap.
const noFling = (event) => drag?.isDrawing && event.preventDefault();
picture.addEventListener("touchmove", noFling, { passive: false });

for (const ending of ["pointerup", "pointercancel"]) {
  picture.addEventListener(ending, () => {
    if (drag?.isDrawing) mark.onDrawn();
    drag = null;
  });
}

node.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" && !ARROWS[event.key]) return;
  event.preventDefault();
  if (event.key === "Enter") return mark.onDrawn();
  const [left, top, right, bottom] = mark.box;
  const [across, down] = ARROWS[event.key].map((way) => way * STEP);
  const x = within(across, event.shiftKey ? left + SMALLEST - right : -left, 1 - right);
  const y = within(down, event.shiftKey ? top + SMALLEST - bottom : -top, 1 - bottom);
  const corner = event.shiftKey ? [left, top] : [left + x, top + y];
  setMark([...corner, right + x, bottom + y].map((edge) => within(edge)));
});
