// The dialog that asks before a change: for a name, or only for a yes.

import { $ } from "./dom.js";

const dialog = $("#question");
const [form, input, failure] = ["form", "input", ".error"].map((part) => $(part, dialog));
const [cancel, agree] = form.querySelectorAll("button");

/**
 * Runs `act` once the user agrees, with the name if `value` asks for one. An error leaves the
 * dialog open, with what was typed. `act` may put a further question.
 */
export function question({ title, text, button, value, isFinal = false }, act) {
  const asksName = value !== undefined;
  $("h2", dialog).textContent = title;
  $("#question-text").textContent = text;
  failure.textContent = "";
  Object.assign(input, { value: value ?? "", hidden: !asksName, required: asksName });
  Object.assign(agree, { textContent: button, className: isFinal ? "danger" : "primary" });
  agree.ariaBusy = null;

  async function submit(event) {
    event.preventDefault();
    if (agree.ariaBusy) return;
    agree.ariaBusy = "true";
    failure.textContent = "";
    const error = await act(input.value.trim()).then(() => null, (thrown) => thrown);
    if (form.onsubmit !== submit) return;
    agree.ariaBusy = null;
    if (error) failure.textContent = error.message;
    else dialog.close();
  }

  form.onsubmit = submit;
  if (!dialog.open) dialog.showModal();
  if (asksName) input.select();
  (asksName ? input : cancel).focus();
}

form.addEventListener("reset", () => dialog.close());
