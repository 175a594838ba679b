// What the watches have raised. An event only says to look: the list is always the stored one,
// so no notice is missed or doubled, whatever becomes of the connection.

import { get } from "./api.js";
import { $, el, icon, isShown, picture, reconcile } from "./dom.js";
import { play } from "./player.js";
import { keepFresh } from "./section.js";
import { on } from "./state.js";
import { when } from "./times.js";
import { toast } from "./toasts.js";

const PAGE = 30;
const MOST = 500;
const section = $("#raised");

let shown = [];
let wanted = PAGE;
/** The id of the newest notice that the user has been told of. */
let told = null;

async function fetchNotices() {
  const last = Math.min(MOST, Math.max(wanted, shown.length));
  const newest = await get("/api/notices", { last });
  const isAll = newest.length < last || last === MOST;
  $("#older").hidden = isAll;
  if (isAll || newest[0].id <= (told ?? Infinity)) return newest;
  wanted = 2 * last; // More have come meanwhile than were asked for.
  return fetchNotices();
}

async function load() {
  shown = await fetchNotices();
  reconcile($("ul", section), shown.toReversed(), ({ id }) => id, row);
  const fresh = shown.filter(({ id }) => id > (told ?? Infinity));
  if (fresh.length) tell(fresh);
  told = shown.at(-1)?.id ?? 0;
  showUnread();
  return shown.length > 0;
}

const footage = ({ evidence, stream, time }) => evidence[0] ?? { stream, start: time, end: time };

function row(notice) {
  const still = picture(`/api/notices/${notice.id}/picture`, icon("notices"));
  const place = el("small.muted", {}, `${notice.stream}, ${when(notice.stream, notice.time)}`);
  const words = el("span.words", {}, el("span", {}, notice.answer), place);
  const onclick = () => play(footage(notice));
  return el("li", {}, el("button.card.notice", { onclick }, still, words));
}

function tell(fresh) {
  const [newest, others] = [fresh.at(-1), fresh.length - 1];
  const text = others ? `${newest.answer} (And ${others} more.)` : newest.answer;
  toast(text, { action: ["Play", () => play(footage(newest))] });
}

function showUnread() {
  if (told === null) return;
  const wasRead = Number(localStorage.getItem("read"));
  const read = isShown(section) ? told : Math.min(wasRead, told);
  localStorage.setItem("read", read);
  const count = shown.filter(({ id }) => id > read).length;
  $("#unread").replaceChildren(String(count), el("span.unseen", {}, " unread"));
  $("#unread").hidden = !count;
  document.title = count ? `(${count}) PEARL` : "PEARL";
}

const empty = "No notices yet. When a watch sees its event, it shows here with a picture.";
const refresh = keepFresh(section, load, { empty, always: true });
$("#older").addEventListener("click", () => {
  wanted = shown.length + PAGE;
  refresh();
});
on("notice", refresh);
on("view", showUnread);
