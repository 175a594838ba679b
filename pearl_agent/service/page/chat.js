// The conversation: messages go one after another, and answers show as they are written.

import { answerParts } from "./answers.js";
import { events, get, withJson } from "./api.js";
import { $, el, reconcile } from "./dom.js";
import { on, state } from "./state.js";
import { announce } from "./toasts.js";

const [log, turns, message] = [$("#log"), $("#log ol"), $("#message")];

let conversation = localStorage.getItem("conversation") ?? newConversation();
let queue = Promise.resolve();
/** What stops each message that has no answer yet. */
const unanswered = new Set();

function newConversation() {
  const id = `page-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(36)}`;
  localStorage.setItem("conversation", id);
  return id;
}

/** Gives the turn, which is of the kind "error" if no answer came. */
export function send(text, { stream = state.selected, ...pointing } = {}) {
  const [node, stop] = [exchange(text), new AbortController()];
  const body = { text, stream, conversation, ...pointing };
  node.ariaBusy = "true";
  turns.append(node);
  unanswered.add(stop);
  showControls();
  log.scrollTop = log.scrollHeight;
  queue = queue.then(async () => {
    const turn = await answer(body, node, stop.signal);
    const again = () => (node.remove(), message.focus(), send(text, { stream, ...pointing }));
    unanswered.delete(stop);
    following(() => conclude(node, turn, again));
    showControls();
    announce(turn.answer);
    return turn;
  });
  return queue;
}

async function answer(body, node, signal) {
  try {
    for await (const [name, data] of events("/api/ask", { ...withJson(body), signal })) {
      if (name === "turn") return data;
      if (name === "token") following(() => $(".answer p", node).append(data.text));
    }
    throw new Error("The service stopped before it had answered.");
  } catch (error) {
    return { kind: "error", answer: signal.aborted ? "Stopped." : error.message, isLost: true };
  }
}

function exchange(text) {
  const said = text.replace(/^\/define "(.*)"$/, "This is $1.");
  return el("li", {}, el("p.said", {}, said), el("div.answer", {}, el("p")));
}

function conclude(node, turn, again) {
  const retry = turn.isLost ? [el("button", { onclick: again }, "Send again")] : [];
  node.ariaBusy = null;
  node.dataset.kind = turn.kind;
  $(".answer", node).replaceChildren(...answerParts(turn), ...retry);
  return node;
}

/** Keeps the end in view, unless the user has scrolled away from it. */
function following(change) {
  const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 60;
  change();
  if (isAtEnd) log.scrollTop = log.scrollHeight;
}

function showControls() {
  if (!unanswered.size && document.activeElement === $("#stop")) message.focus();
  $("#stop").hidden = !unanswered.size;
  $("#welcome").hidden = turns.children.length > 0;
}

function stopAll() {
  for (const stop of unanswered) stop.abort();
}

/** Shows the conversation as the service has it, which a forgotten name is no longer part of. */
export async function recall() {
  const [asked, before] = [conversation, turns.lastChild];
  try {
    const past = await get("/api/conversation", { conversation });
    $("#log-error").textContent = "";
    if (asked !== conversation || unanswered.size || before !== turns.lastChild) return;
    turns.replaceChildren(...past.map((turn) => conclude(exchange(turn.input), turn)));
    showControls();
    log.scrollTop = log.scrollHeight;
  } catch (error) {
    $("#log-error").textContent = `Earlier messages are missing. ${error.message}`;
  }
}

function suggest() {
  const name = state.names.find((each) => each.kind === "entity")?.name;
  const about = name ? [`When did you last see ${name}?`, "Who was there when?"] : [];
  const suggestion = (text) => el("button", { onclick: () => (send(text), log.focus()) }, text);
  reconcile($("#suggestions"), ["Who is here?", ...about], (text) => text, suggestion);
}

$("#view-chat form").addEventListener("submit", (event) => {
  event.preventDefault();
  if (message.value.trim()) send(message.value.trim());
  message.value = "";
});
$("#stop").addEventListener("click", stopAll);
message.addEventListener("keydown", (event) => event.key === "Escape" && stopAll());
$("#new-chat").addEventListener("click", () => {
  stopAll();
  conversation = newConversation();
  turns.replaceChildren();
  showControls();
  message.focus();
});

on("online", () => state.online && !turns.children.length && recall());
on("view", () => document.body.dataset.view === "chat" && (log.scrollTop = log.scrollHeight));
on("selected", () => (message.placeholder = `Ask about ${state.selected}`));
on("names online", suggest);
