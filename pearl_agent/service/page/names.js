// The names with their pictures, and every change to them.

import { get, post, request, url } from "./api.js";
import { recall } from "./chat.js";
import { $, el, picture, reconcile, setText } from "./dom.js";
import { play } from "./player.js";
import { question } from "./question.js";
import { keepFresh } from "./section.js";
import { colour, emit, on, set, state } from "./state.js";
import { lastSeen } from "./times.js";
import { attempt, toast } from "./toasts.js";

const section = $("#named");
/** Any change may give a name another picture at the same address. */
let revision = Date.now();
let lastTold = null;

export const portraitKey = (name) => `${revision} ${name}`;

export const portrait = (name) =>
  picture(url("/api/names/picture", { name, revision }), [...name][0]);

async function load() {
  const names = await get("/api/names");
  if (JSON.stringify(names) !== JSON.stringify(state.names)) set("names", names);
  reconcile($("ul", section), names, ({ name }) => name, card, update);
  reconcile($("#known"), names, ({ name }) => name, ({ name }) => el("option", { value: name }));
  return names.length > 0;
}

/** Says when someone was last seen, and plays it. */
export function showLastSeen(button, visit) {
  setText(button, lastSeen(visit));
  button.disabled = !visit;
  button.onclick = () => play(visit, { onlyEnd: true });
}

function card({ name, kind }) {
  const action = (label, act, spoken) =>
    el("button.quiet", { onclick: () => act(name), "aria-label": spoken }, label);
  const actions = [
    kind === "entity" && action("Add photo", addPhoto, `Add photo of ${name}`),
    action("Rename", rename, `Rename ${name}`),
    action("Forget", forget, `Forget ${name}`),
  ];
  const about = [el("h3", {}, name), el("p.muted.about"), el("button.link")];
  const parts = [el("span.portrait"), el("div.words", {}, about), el("footer", {}, actions)];
  return el("li.card", {}, parts);
}

function update(node, { name, kind, description, was, last_seen: visit }) {
  const before = was.length && `Was ${was.join(", ")}.`;
  const about = [kind === "action" && "A movement.", before, description];
  reconcile($(".portrait", colour(node, name)), [name], portraitKey, portrait);
  setText($(".about", node), about.filter(Boolean).join(" "));
  showLastSeen($(".link", node), visit);
}

/** Tells of a change that was made, and offers to take it back. */
export function changed({ message }, { canUndo = true } = {}) {
  // Undo takes back the last change, which an older message is no longer about.
  lastTold?.remove();
  lastTold = toast(message, { action: canUndo ? ["Undo", undo] : undefined });
  emit("changed");
}

const undo = () => attempt(async () => changed(await post("/api/names/undo"), { canUndo: false }));

function rename(old) {
  const text = "A new name, or one in use to merge the two.";
  question({ title: `Rename ${old}`, text, button: "Rename", value: old }, async (name) => {
    const renamed = async (merge) =>
      name === old || changed(await post("/api/names/rename", { old, new: name, merge }));
    try {
      await renamed(false);
    } catch (error) {
      if (error.status !== 409) throw error;
      const title = `Merge ${old} into ${name}?`;
      const text = `${name} is a name already, and would get the pictures and visits of both.`;
      question({ title, text, button: "Merge" }, () => renamed(true));
    }
  });
}

const forget = (name) =>
  attempt(async () => {
    const { message: text } = await get("/api/names/forgetting", { name });
    const asked = { title: `Forget ${name}?`, text, button: "Forget for good", isFinal: true };
    question(asked, async () => {
      changed(await post("/api/names/forget", { name, confirm: true }), { canUndo: false });
      recall();
    });
  });

function choosePhoto(use) {
  const input = $("#photo");
  input.value = "";
  input.onchange = () => input.files.length && use(input.files[0]);
  input.click();
}

async function upload(name, body) {
  const response = await request(url("/api/names/photo", { name }), { method: "POST", body });
  changed(await response.json());
}

function addPhoto(name) {
  choosePhoto(async (file) => {
    const wait = toast(`Looking at the photo of ${name}…`);
    await attempt(() => upload(name, file));
    wait.remove();
  });
}

$("#new-photo").addEventListener("click", () =>
  choosePhoto((file) => {
    const asked = { title: "Name from a photo", text: `Who or what is in ${file.name}?` };
    question({ ...asked, button: "Remember", value: "" }, (name) => upload(name, file));
  }),
);
$("#undo").addEventListener("click", undo);

on("changed online", () => (revision = Date.now()));
const empty = "No names yet. Click someone in the picture, or draw a box around them.";
keepFresh(section, load, { empty, every: 10, always: true });
