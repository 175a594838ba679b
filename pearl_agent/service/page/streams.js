// Every stream with a small picture and its health. One request at a time serves them all.

import { pause } from "./api.js";
import { $, el, isShown, reconcile, setText } from "./dom.js";
import { draw, fetchFrame, health, showHealth } from "./frames.js";
import { on, set, state, streamCalled } from "./state.js";
import { counted, elapsed } from "./times.js";

const SIDE = 320;
const ROUND = 2000;
const STALE = 12;
const list = $("#streams");
const frames = new Map();
const canvases = new Map();

function tile({ name }) {
  canvases.set(name, el("canvas"));
  const choose = () => {
    localStorage.setItem("stream", name);
    set("selected", name);
  };
  const heading = el("span.heading", {}, el("strong", {}, name), el("span.health"));
  const words = el("span.words", {}, heading, el("span.muted.who"), el("span.muted.detail"));
  const thumb = el("span.thumb", { "aria-hidden": true }, canvases.get(name));
  return el("li", {}, el("button", { onclick: choose }, thumb, words));
}

function update(node, stream) {
  const now = health(stream, frames.get(stream.name), STALE);
  const reached = stream.state === "playing" ? `${elapsed(stream.time)} of ` : "";
  const position = stream.duration && reached + elapsed(stream.duration);
  const dropped = stream.dropped && `${counted(stream.dropped, "frame")} skipped`;
  const who = stream.state === "ended" ? "" : stream.visible.join(", ");
  $("button", node).ariaPressed = stream.name === state.selected;
  node.classList.toggle("stale", Boolean(now.trouble));
  showHealth($(".health", node), now);
  setText($(".who", node), now.trouble ?? who);
  setText($(".detail", node), [position, now.lag, dropped].filter(Boolean).join(" · "));
}

function show() {
  if (!streamCalled(state.selected)) {
    const stream = streamCalled(localStorage.getItem("stream")) ?? state.streams[0];
    set("selected", stream?.name ?? null);
  }
  reconcile(list, state.streams, (stream) => stream.name, tile, update);
}

export async function keepThumbnails() {
  while (true) {
    const streams = state.online && isShown(list) ? state.streams : [];
    for (const { name } of streams) {
      const frame = await fetchFrame(name, { side: SIDE }).catch(() => null);
      if (!frame) continue;
      draw(canvases.get(name), frame);
      frames.set(name, frame);
    }
    show();
    await pause(streams.length ? ROUND : 250);
  }
}

on("streams selected online", show);
