// Links that save a file. A plain one would neither show that it is being made, nor why it failed.

import { request } from "./api.js";
import { el, icon } from "./dom.js";
import { attempt } from "./toasts.js";

const SAVING = 60_000;

export function downloadLink(href, label, { isBare = false } = {}) {
  const link = isBare
    ? el("a.button.quiet.round", { href, title: label, "aria-label": label }, icon("download"))
    : el("a.button", { href }, icon("download"), el("span", {}, label));
  link.addEventListener("click", async (event) => {
    event.preventDefault();
    if (link.ariaBusy) return;
    link.ariaBusy = "true";
    await attempt(() => save(href));
    link.ariaBusy = null;
  });
  return link;
}

async function save(address) {
  const response = await request(address);
  const disposition = response.headers.get("Content-Disposition");
  const [, encoded, plain] = disposition.match(/filename(?:\*=utf-8''(.+)|="(.+)")/i);
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download: plain ?? decodeURIComponent(encoded) }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING);
}
