// Playing evidence. It comes in short pieces, so that an hour's visit starts as soon as a glimpse.

import { request, url } from "./api.js";
import { $, el, icon, picture } from "./dom.js";
import { streamCalled } from "./state.js";
import { cited, when } from "./times.js";

const PIECE = 10;
const SHORTEST = 3;
const dialog = $("#player");
const [video, note] = [$("video", dialog), $("[role=status]", dialog)];

export const player = { onPoint: () => {} };
/** The piece that plays, where the evidence ends, and the piece after it, once asked for. */
let piece, until, next;
/** Later than the piece's start, if its beginning was not recorded. */
let shownFrom;
let loading = new AbortController();

export function evidenceButton(evidence) {
  const { stream, start, end } = evidence;
  const still = picture(url("/api/frame", { stream, time: (start + end) / 2, side: 320 }));
  still.append(el("span.play", {}, icon("play")));
  const words = el("span.words", {}, el("span", {}, when(stream, start, end)), el("small", {}, stream));
  const label = `Play ${cited(evidence)}`;
  return el("button.evidence", { onclick: () => play(evidence), "aria-label": label }, still, words);
}

export function play(evidence) {
  // What is short gets a lead-in: it may be the present, after which there is nothing yet.
  const start = Math.max(0, Math.min(evidence.start, evidence.end - SHORTEST));
  until = Math.max(evidence.end, start + SHORTEST);
  $("h2", dialog).textContent = cited(evidence);
  $(".point", dialog).hidden = !streamCalled(evidence.stream);
  dialog.showModal();
  jump({ stream: evidence.stream, start, end: Math.min(until, start + PIECE) });
}

function jump(wanted) {
  stop();
  show(wanted, fetchPiece(wanted));
}

/** Gives the video or the error, since a piece that is fetched ahead may never be waited for. */
function fetchPiece(wanted) {
  return request(url("/api/clip", wanted), { signal: loading.signal })
    .then(async (response) => ({
      ...JSON.parse(response.headers.get("Pearl-Clip")),
      blob: await response.blob(),
    }))
    .catch((error) => error);
}

async function show(wanted, fetching) {
  [piece, shownFrom, next] = [wanted, wanted.start, null];
  note.textContent = "Loading…";
  $(".earlier", dialog).ariaDisabled = wanted.start <= 0;
  showClock(0);
  const result = await fetching;
  if (piece !== wanted || !dialog.open) return;
  note.textContent = result instanceof Error ? result.message : "";
  if (result instanceof Error) return;
  URL.revokeObjectURL(video.src);
  shownFrom = result.start;
  video.src = URL.createObjectURL(result.blob);
  video.play().catch(() => {}); // Where it may not start by itself, the controls show.
  if (wanted.end < until) {
    const after = { ...wanted, start: wanted.end, end: Math.min(until, wanted.end + PIECE) };
    next = [after, fetchPiece(after)];
  }
}

function stop() {
  loading.abort();
  loading = new AbortController();
  URL.revokeObjectURL(video.src);
  video.removeAttribute("src");
  video.load();
}

const showClock = (offset) =>
  ($(".clock", dialog).textContent = when(piece.stream, shownFrom + offset));

video.addEventListener("timeupdate", () => showClock(video.currentTime));
video.addEventListener("ended", () => next && show(...next));
video.addEventListener("error", () => (note.textContent = "This browser cannot play H.264 video."));
dialog.addEventListener("close", () => dialog.open || stop());
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
$(".close", dialog).addEventListener("click", () => dialog.close());
$(".earlier", dialog).addEventListener("click", () => {
  if (piece.start > 0) jump({ ...piece, start: Math.max(0, piece.start - PIECE), end: piece.start });
});
$(".later", dialog).addEventListener("click", () =>
  jump({ ...piece, start: piece.end, end: piece.end + PIECE }),
);
$(".point", dialog).addEventListener("click", () => {
  dialog.close();
  player.onPoint(piece.stream, shownFrom + video.currentTime);
});
