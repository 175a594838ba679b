// A finished answer: its words, any table in them, its evidence and its files.

import { el } from "./dom.js";
import { downloadLink } from "./downloads.js";
import { evidenceButton } from "./player.js";

const EVIDENCE_SHOWN = 4;
const SAVED = / \((\/api\/downloads\/[\w-]+)\)/g;

export function answerParts({ answer, evidence = [], downloads }) {
  // The stored conversation has a file's address only in its words.
  const files = downloads ?? [...answer.matchAll(SAVED)].map(([, url]) => ({ url }));
  const links = files.map(({ name, url }) => downloadLink(url, name ?? "Download"));
  return [...blocksOf(answer.replace(SAVED, "")), cited(evidence), ...links];
}

/** Lines whose columns are set apart by runs of spaces, as for a terminal, become a table. */
function blocksOf(text) {
  const runs = [];
  for (const cells of text.split("\n").map((line) => line.trimEnd().split(/ {2,}/))) {
    if (runs.at(-1)?.[0].length === cells.length) runs.at(-1).push(cells);
    else runs.push([cells]);
  }
  return runs.map((rows) =>
    rows.length > 1 && rows[0].length > 2
      ? table(rows)
      : el("p", {}, rows.map((cells) => cells.join("  ")).join("\n")),
  );
}

function table([head, ...rows]) {
  const row = (cells, tag) => el("tr", {}, cells.map((cell) => el(tag, {}, cell)));
  const body = el("tbody", {}, rows.map((cells) => row(cells, "td")));
  return el("div.table", { tabindex: 0 }, el("table", {}, el("thead", {}, row(head, "th")), body));
}

function cited(evidence) {
  const rest = evidence.slice(EVIDENCE_SHOWN);
  const showRest = ({ currentTarget }) => {
    const buttons = rest.map(evidenceButton);
    currentTarget.replaceWith(...buttons);
    buttons[0].focus();
  };
  const more = rest.length && el("button.quiet", { onclick: showRest }, `${rest.length} more`);
  return el("div.cited", {}, evidence.slice(0, EVIDENCE_SHOWN).map(evidenceButton), more);
}
