// Which section shows. A laptop always has the picture and the chat, and one panel below.

import { $ } from "./dom.js";
import { emit } from "./state.js";

const PANELS = ["timeline", "names", "notices"];
const VIEWS = ["live", "chat", ...PANELS];
const wide = matchMedia("(min-width: 900px)");

function show() {
  const shown = document.body.dataset;
  const view = VIEWS.find((each) => location.hash === `#${each}`) ?? "live";
  shown.view = view;
  shown.panel = PANELS.includes(view) ? view : (shown.panel ?? PANELS[0]);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${wide.matches ? shown.panel : view}` ? "page" : null;
  }
  emit("view");
}

export function goTo(view) {
  if (location.hash !== `#${view}`) history.pushState(null, "", `#${view}`);
  show();
  const tabs = $("nav");
  if (!wide.matches || view === "live") scrollTo(0, 0);
  else if (view !== "chat" && tabs.getBoundingClientRect().bottom > 0.7 * innerHeight) {
    tabs.scrollIntoView({ block: "center" });
  }
}

// Following the link itself would scroll, and take the focus out of the navigation.
for (const link of document.querySelectorAll("nav a, .skip")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    goTo(link.hash.slice(1));
    if (link.matches(".skip")) $("#message").focus();
  });
}
addEventListener("popstate", show);
wide.addEventListener("change", show);
show();
