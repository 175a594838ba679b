// Making elements. A string given to any of these becomes text, never markup.

export const $ = (selector, within = document) => within.querySelector(selector);

/** `el("a.chip", { href, onclick }, "text", child)`. Children that are not set are left out. */
export function el(kind, attributes = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  svg.setAttribute("aria-hidden", "true");
  use.setAttribute("href", `#i-${name}`);
  svg.append(use);
  return svg;
}

/** A picture from the service. While it loads, or if there is none, `standIn` shows. */
export function picture(src, standIn) {
  const image = el("img", { src, alt: "", loading: "lazy", onerror: () => image.remove() });
  return el("span.thumb", { "aria-hidden": true }, standIn, image);
}

/** A live region would read out the same words again. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export const isShown = (node) => !document.hidden && node.getClientRects().length > 0;

/** Puts a node where `box`, in fractions of its parent, says. */
export function place(node, [left, top, right, bottom]) {
  node.style.inset = [top, 1 - right, 1 - bottom, left].map((part) => `${part * 100}%`).join(" ");
}

const keys = new WeakMap();

/**
 * Makes the children of `list` stand for `items`. Those that stay keep their nodes, and so the
 * focus; if the focused one goes, the list takes it.
 */
export function reconcile(list, items, keyOf, make, update = () => {}) {
  const hadFocus = list.contains(document.activeElement);
  const wanted = new Map(items.map((item) => [keyOf(item), item]));
  const nodes = new Map();
  for (const node of [...list.children]) {
    if (wanted.has(keys.get(node))) nodes.set(keys.get(node), node);
    else node.remove();
  }
  [...wanted].forEach(([key, item], at) => {
    const node = nodes.get(key) ?? make(item);
    keys.set(node, key);
    update(node, item);
    if (list.children[at] !== node) list.insertBefore(node, list.children[at] ?? null);
  });
  if (hadFocus && !list.contains(document.activeElement)) {
    list.tabIndex = -1;
    list.focus({ preventScroll: true });
  }
}
