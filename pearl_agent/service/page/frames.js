// Fetching a stream's pictures, and telling whether the last one can be taken for the present.

import { read } from "./api.js";
import { state } from "./state.js";
import { length } from "./times.js";

const STALE = 5;
const BEHIND = 15;
const STATES = {
  starting: ["Starting", "waiting"],
  live: ["Live", "good"],
  playing: ["Playing", "good"],
  ended: ["Ended", "over"],
  down: ["Down", "bad"],
};

/** The frame on screen, or the one at a `time`. */
export async function fetchFrame(stream, query) {
  const response = await read("/api/frame", { stream, ...query });
  const about = JSON.parse(response.headers.get("Pearl-Frame"));
  const taken = Date.now() - about.age * 1000;
  return { ...about, stream, taken, image: await createImageBitmap(await response.blob()) };
}

export function draw(canvas, { image }) {
  if (canvas.width !== image.width || canvas.height !== image.height) {
    [canvas.width, canvas.height] = [image.width, image.height];
  }
  canvas.getContext("2d").drawImage(image, 0, 0);
  image.close();
}

/** A word and a tone for a stream whose picture is `frame`, and why that is not the present. */
export function health(stream, frame, patience = STALE) {
  if (!state.online) return { word: "Offline", tone: "bad", trouble: "No connection" };
  const [word, tone] = STATES[stream.state];
  if (stream.state === "down") return { word, tone, trouble: stream.error || "The stream is down" };
  if (stream.state === "starting") return { word, tone, trouble: "Getting ready…" };
  const age = frame ? (Date.now() - frame.taken) / 1000 : 0;
  if (tone === "good" && age > patience) {
    return { word: "Stalled", tone: "waiting", trouble: "No new picture" };
  }
  return { word, tone, lag: stream.lag > BEHIND ? `Search is ${length(stream.lag)} behind` : "" };
}

export function showHealth(node, { word, tone }) {
  node.textContent = word;
  node.dataset.tone = tone;
}
