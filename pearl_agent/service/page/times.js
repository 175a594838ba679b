// Times as people read them: by the clock for a camera, from the start for a file.

import { streamCalled } from "./state.js";

const epochs = new Map();

/** For streams that are in the memory but not open. */
export const learnEpoch = (name, epoch) => epochs.set(name, epoch);

const epochOf = (name) => streamCalled(name)?.epoch ?? epochs.get(name) ?? null;
const two = (number) => String(number).padStart(2, "0");

export function elapsed(seconds) {
  const whole = Math.floor(seconds + 1e-6);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

/** The day, unless it is today, and the time of day. */
function clock(unix) {
  const date = new Date(unix * 1000);
  const isToday = date.toDateString() === new Date().toDateString();
  const day = isToday ? "" : `${date.toLocaleDateString([], { day: "numeric", month: "short" })} `;
  return [day, [date.getHours(), date.getMinutes(), date.getSeconds()].map(two).join(":")];
}

/** A time, or a span, of a stream. */
export function when(stream, start, end = start) {
  const epoch = epochOf(stream);
  const worded = (time) => (epoch === null ? ["", elapsed(time)] : clock(epoch + time));
  const [[day, first], [lastDay, last]] = [worded(start), worded(end)];
  if (day !== lastDay) return `${day}${first} – ${lastDay || "today "}${last}`;
  return first === last ? day + first : `${day}${first}–${last}`;
}

export const cited = ({ stream, start, end }) => `${stream}, ${when(stream, start, end)}`;

export const lastSeen = (visit) =>
  visit ? `Last seen ${when(visit.stream, visit.end)} in ${visit.stream}` : "Not seen yet";

export function length(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 90) return `${Math.max(1, Math.round(seconds))} s`;
  return minutes < 90 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export const counted = (number, noun) =>
  `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;
