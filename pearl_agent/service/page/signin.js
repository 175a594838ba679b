// Trading the token for a cookie. The page never keeps the token.

import { post } from "./api.js";
import { reconnect } from "./connection.js";
import { $ } from "./dom.js";
import { emit, on, state } from "./state.js";
import { attempt } from "./toasts.js";

const [token, failure] = [$("#token"), $("#sign-in-error")];

function show(id) {
  for (const each of ["#starting", "#sign-in", "#app"]) $(each).hidden = each !== id;
}

$("#sign-in form").addEventListener("submit", async (event) => {
  event.preventDefault();
  failure.textContent = "";
  try {
    await post("/api/login", { token: token.value.trim() });
    token.value = "";
    reconnect();
  } catch (error) {
    failure.textContent = error.message;
    token.select();
  }
});

$("#sign-out").addEventListener("click", () =>
  attempt(async () => {
    await post("/api/logout");
    location.reload();
  }),
);

on("signed-out", () => {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  show("#sign-in");
  token.focus();
});

on("online", () => {
  if (!state.online) return;
  show("#app");
  emit("view");
});
