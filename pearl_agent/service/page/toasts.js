// Short messages that come and go, and words for a screen reader alone.

import { $, el, icon } from "./dom.js";

const SHOWN = 8000;
const MOST = 3;
const toasts = $("#toasts");

/** `action` is a button's label and what it does. */
export function toast(text, { isError = false, action } = {}) {
  const [label, act] = action ?? [];
  const close = () => node.remove();
  const node = el(
    isError ? "div.toast.failed" : "div.toast",
    {},
    el("p", {}, text),
    action && el("button.quiet", { onclick: () => (close(), act()) }, label),
    el("button.quiet.round", { onclick: close, "aria-label": "Dismiss" }, icon("close")),
  );
  const expire = () => (node.matches(":hover, :focus-within") ? setTimeout(expire, 1000) : close());
  setTimeout(expire, SHOWN + 30 * text.length);
  toasts.append(node);
  if (toasts.children.length > MOST) toasts.firstChild.remove();
  return node;
}

/** Does something for the user, and tells them if it cannot be done. */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    toast(error.message, { isError: true });
  }
}

export const announce = (text) => $("#announcer").replaceChildren(el("p", {}, text));
