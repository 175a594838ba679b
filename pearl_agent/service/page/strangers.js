// Those who have been seen but have no name yet.

import { get, post, url } from "./api.js";
import { $, el, picture, reconcile, setText } from "./dom.js";
import { changed, showLastSeen } from "./names.js";
import { question } from "./question.js";
import { keepFresh } from "./section.js";
import { counted } from "./times.js";

const section = $("#strangers");

async function load() {
  const strangers = await get("/api/strangers");
  reconcile($("ul", section), strangers, ({ number }) => number, card, update);
  return strangers.length > 0;
}

function card({ number }) {
  const label = `Stranger ${number}`;
  const text = "Who is this? Their past visits get the name too.";
  const onclick = () =>
    question({ title: `Name ${label}`, text, button: "Remember", value: "" }, async (name) =>
      changed(await post("/api/strangers/name", { number, name })),
    );
  const give = { onclick, "aria-label": `Give a name to ${label}` };
  return el(
    "li.card",
    {},
    el("span.portrait", {}, picture(url("/api/strangers/picture", { number }), "?")),
    el("div.words", {}, el("h3", {}, label), el("p.muted.about"), el("button.link")),
    el("footer", {}, el("button.quiet", give, "Give a name")),
  );
}

function update(node, { visits, last_seen: visit }) {
  setText($(".about", node), counted(visits, "visit"));
  showLastSeen($(".link", node), visit);
}

keepFresh(section, load, { empty: "Nobody without a name has been seen.", every: 10 });
