// What the service is to look out for.

import { get, post, request } from "./api.js";
import { $, el, reconcile } from "./dom.js";
import { keepFresh } from "./section.js";
import { announce, attempt } from "./toasts.js";

const section = $("#watches");
const [awaited, reply, button] = [$("#awaited"), $("#watch-reply"), $("form button", section)];

async function load() {
  const watches = await get("/api/watches");
  reconcile($("ul", section), watches, JSON.stringify, row);
  return watches.length > 0;
}

function row({ id, text, stream }) {
  const cancel = () =>
    attempt(async () => {
      await request(`/api/watches/${id}`, { method: "DELETE" });
      reply.textContent = "";
      announce("The watch is cancelled.");
      refresh();
    });
  const where = el("small.muted", {}, stream ?? "Every stream");
  return el(
    "li.card",
    {},
    el("span.words", {}, el("span.text", {}, text), where),
    el("button.quiet", { onclick: cancel, "aria-label": `Cancel: ${text}` }, "Cancel"),
  );
}

$("form", section).addEventListener("submit", async (event) => {
  event.preventDefault();
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  const turn = await post("/api/watches", { text: awaited.value.trim() }).catch((error) => ({
    answer: error.message,
  }));
  button.ariaBusy = null;
  reply.textContent = turn.answer;
  reply.className = turn.kind === "watch" ? "muted" : "error";
  if (turn.kind === "watch") awaited.value = "";
  refresh();
});

const refresh = keepFresh(section, load, { empty: "Nothing is being watched for.", every: 30 });
