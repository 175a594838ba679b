// Playing evidence. It comes in short pieces, so that an hour's visit starts as soon as a glimpse.

import { request, url } from "./api.js";
import { $, el, icon, picture } from "./dom.js";
import { streamCalled } from "./state.js";
import { cited, when } from "./times.js";

const PIECE = 10;
const SHORTEST = 3;
const dialog = $("#player");
const [video, note, slider] = ["video", "[role=status]", "input"].map((part) => $(part, dialog));

export const player = { onPoint: () => {} };
let stream;
/** Where the evidence ends. Up to there, one piece follows another by itself. */
let until;
/** The `start` and `end` of the piece that plays, and the one after it, once asked for. */
let piece, next;
let loading = new AbortController();

export function evidenceButton(evidence) {
  const { stream, start, end } = evidence;
  const still = picture(url("/api/frame", { stream, time: (start + end) / 2, side: 320 }));
  still.append(el("span.play", {}, icon("play")));
  const words = [el("span", {}, when(stream, start, end)), el("small", {}, stream)];
  const attributes = { onclick: () => play(evidence), "aria-label": `Play ${cited(evidence)}` };
  return el("button.evidence", attributes, still, el("span.words", {}, words));
}

export function play(evidence, { onlyEnd = false } = {}) {
  // What is short gets a lead-in: it may be the present, after which there is nothing yet.
  const start = Math.max(0, Math.min(evidence.start, evidence.end - SHORTEST));
  [stream, until] = [evidence.stream, Math.max(evidence.end, start + SHORTEST)];
  Object.assign(slider, { min: start, max: until - 1, hidden: until - start <= PIECE });
  $("h2", dialog).textContent = cited(evidence);
  $(".point", dialog).hidden = !streamCalled(stream);
  dialog.showModal();
  jump(pieceFrom(onlyEnd ? Math.max(start, until - PIECE) : start));
}

const pieceFrom = (start) => ({ start, end: Math.min(until, start + PIECE) });

function jump(wanted) {
  stop();
  show(wanted, fetchPiece(wanted));
}

/** Gives the video or the error, since a piece that is fetched ahead may never be waited for. */
function fetchPiece(wanted) {
  return request(url("/api/clip", { stream, ...wanted }), { signal: loading.signal })
    .then(async (response) => ({
      found: JSON.parse(response.headers.get("Pearl-Clip")),
      blob: await response.blob(),
    }))
    .catch((error) => error);
}

async function show(wanted, fetching) {
  [piece, next] = [wanted, null];
  note.textContent = "Loading…";
  $(".earlier", dialog).ariaDisabled = wanted.start <= 0;
  showTime(wanted.start);
  const result = await fetching;
  if (piece !== wanted || !dialog.open) return;
  note.textContent = result.message ?? "";
  if (result instanceof Error) return;
  piece = result.found;
  URL.revokeObjectURL(video.src);
  video.src = URL.createObjectURL(result.blob);
  video.play().catch(() => {}); // Where it may not start by itself, the controls show.
  if (wanted.end < until) next = [pieceFrom(wanted.end), fetchPiece(pieceFrom(wanted.end))];
}

function stop() {
  loading.abort();
  loading = new AbortController();
  URL.revokeObjectURL(video.src);
  video.removeAttribute("src");
  video.load();
}

let isSliding = false;

function showTime(time) {
  slider.value = time;
  slider.ariaValueText = $(".clock", dialog).textContent = when(stream, time);
}

slider.addEventListener("input", () => {
  isSliding = true;
  showTime(slider.valueAsNumber);
});
slider.addEventListener("change", () => {
  isSliding = false;
  jump(pieceFrom(slider.valueAsNumber));
});
video.addEventListener("timeupdate", () => isSliding || showTime(piece.start + video.currentTime));
video.addEventListener("ended", () => next && show(...next));
video.addEventListener("error", () => (note.textContent = "This browser cannot play H.264 video."));
dialog.addEventListener("close", () => dialog.open || stop());
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());

const press = (name, act) => $(name, dialog).addEventListener("click", act);
press(".close", () => dialog.close());
press(".later", () => jump({ start: piece.end, end: piece.end + PIECE }));
press(".earlier", () => {
  if (piece.start > 0) jump({ start: Math.max(0, piece.start - PIECE), end: piece.start });
});
press(".point", () => {
  dialog.close();
  player.onPoint(stream, piece.start + video.currentTime);
});
