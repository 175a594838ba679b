// What several parts of the page need to know, and how they hear that it has changed.

export const state = {
  online: false,
  /** As `/api/streams` lists them. */
  streams: [],
  /** The name of the stream on the stage, which the chat is about. */
  selected: null,
  /** As `/api/names` lists them. */
  names: [],
};

const bus = new EventTarget();

/** Events: any key of `state`, "changed", "notice", "signed-out", and "view". */
export function on(events, listener) {
  for (const name of events.split(" ")) bus.addEventListener(name, () => listener());
}

export const emit = (name) => bus.dispatchEvent(new Event(name));

export function set(key, value) {
  if (state[key] === value) return;
  state[key] = value;
  emit(key);
}

export const streamCalled = (name) => state.streams.find((stream) => stream.name === name);

const COLOURS = 8;

/** A name has one colour on its box, its card and its timeline. */
export function colour(node, name) {
  const at = state.names.findIndex((each) => each.name === name);
  node.dataset.colour = at < 0 ? "none" : at % COLOURS;
  return node;
}
