// For each name, a lane for each stream that they were seen in.

import { get, url } from "./api.js";
import { $, el, place, reconcile, setText } from "./dom.js";
import { downloadLink } from "./downloads.js";
import { portrait, portraitKey } from "./names.js";
import { play } from "./player.js";
import { keepFresh } from "./section.js";
import { colour, on } from "./state.js";
import { cited, counted, learnEpoch, length, when } from "./times.js";

/** Visits that are closer than this share of a lane are drawn as one. */
const GRAIN = 0.002;
const STEPS = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity };
const section = $("#visits");
const bars = new WeakMap();

async function load() {
  const { streams, names } = await get("/api/timeline", { seconds: $("#window").value });
  for (const { name, epoch } of streams) learnEpoch(name, epoch);
  $("#window").hidden = streams.every((stream) => stream.epoch === null);
  $("#reports").hidden = $("#legend").hidden = !names.length;
  const update = (node, each) => updateRow(node, each, streams);
  reconcile($("ul", section), names, ({ name }) => name, row, update);
  return names.length > 0;
}

const report = (format, name) => url("/api/report", { name, format });

function row({ name }) {
  const words = el("span.words", {}, el("h3", {}, name), el("span.muted.total"));
  const link = downloadLink(report("html", name), `Report on ${name}`, { isBare: true });
  return el("li.card", {}, el("div.whose", {}, el("span"), words), el("div.lanes"), link);
}

function updateRow(node, { name, visits }, streams) {
  const seconds = visits.reduce((sum, { start, end }) => sum + end - start, 0);
  const total = `${counted(visits.length, "visit")} · ${length(seconds)}`;
  const visitsIn = (stream) => visits.filter((visit) => visit.stream === stream.name);
  const seenIn = streams.filter((stream) => visitsIn(stream).length);
  setText($(".total", colour(node, name)), visits.length ? total : "Not seen in this time");
  const make = (stream) => lane(name, stream);
  const update = (each, stream) => updateLane(each, stream, visitsIn(stream));
  reconcile($(".whose > span", node), [name], portraitKey, portrait);
  reconcile($(".lanes", node), seenIn, (stream) => stream.name, make, update);
}

function lane(name, stream) {
  const label = `${name} in ${stream.name}`;
  const visits = el("div.bars", { role: "toolbar", "aria-label": label, onkeydown: step });
  const track = el("div.track", { onclick: playNearest }, el("div.watched"), visits);
  const axis = el("div.axis", { "aria-hidden": true }, el("span"), el("span"), el("span"));
  return el("div.lane", {}, el("span.muted.stream", {}, stream.name), track, axis);
}

function updateLane(node, { name, start, end, watched }, visits) {
  const share = (time) => Math.max(0, Math.min(1, (time - start) / (end - start)));
  const lay = (part, span) => place(part, [share(span.start), 0, share(span.end), 1]);
  const drawn = (spans) => joined(spans, GRAIN * (end - start));
  const key = (span) => span.start;
  reconcile($(".watched", node), drawn(watched), key, () => el("span"), lay);
  const make = () => el("button", { tabindex: -1 });
  reconcile($(".bars", node), drawn(visits), key, make, (bar, visit) => {
    bars.set(bar, visit);
    bar.ariaLabel = `Play ${cited(visit)}`;
    bar.title = `${when(name, visit.start, visit.end)} (${length(visit.end - visit.start)})`;
    lay(bar, visit);
  });
  if (!$(".bars [tabindex='0']", node)) $(".bars", node).firstChild.tabIndex = 0;
  [...$(".axis", node).children].forEach((tick, at) =>
    setText(tick, when(name, start + (at * (end - start)) / 2)),
  );
}

function joined(spans, gap) {
  const runs = [];
  for (const span of spans) {
    if (runs.length && span.start - runs.at(-1).end < gap) runs.at(-1).end = span.end;
    else runs.push({ ...span });
  }
  return runs;
}

/** A lane is one stop for the Tab key; the arrow keys go from visit to visit. */
function step(event) {
  if (!STEPS[event.key]) return;
  event.preventDefault();
  const all = [...event.currentTarget.children];
  const at = Math.max(0, Math.min(all.length - 1, all.indexOf(event.target) + STEPS[event.key]));
  for (const bar of all) bar.tabIndex = bar === all[at] ? 0 : -1;
  all[at].focus();
}

/** A short visit is too thin for a finger. */
function playNearest({ target, currentTarget, clientX }) {
  const distance = (bar) => {
    const { left, right } = bar.getBoundingClientRect();
    return Math.max(left - clientX, clientX - right);
  };
  const all = [...$(".bars", currentTarget).children];
  const [nearest] = all.sort((one, other) => distance(one) - distance(other));
  if (bars.has(target)) play(bars.get(target));
  else if (distance(nearest) < 20) play(bars.get(nearest));
}

const empty = "Once you name someone, each of their visits shows here.";
const refresh = keepFresh(section, load, { empty, every: 5 });
$("#reports").append(downloadLink(report("html"), "Report"), downloadLink(report("csv"), "CSV"));
$("#window").addEventListener("change", refresh);
on("names", refresh);
