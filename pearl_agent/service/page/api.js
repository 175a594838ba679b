// Talking to the service. Every failure is an Error with one line to show.

import { emit } from "./state.js";

const PATIENCE = 20_000;
const UNREACHABLE = "The service cannot be reached.";

/** A list repeats its parameter, and one that is not set is left out. */
export function url(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => [name, value]),
  );
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/** The response, if it is a success. An error has its `status`, unless none came. */
export async function request(address, options = {}) {
  let response;
  try {
    response = await fetch(address, options);
  } catch (error) {
    throw error.name === "AbortError" ? error : new Error(UNREACHABLE);
  }
  if (response.ok) return response;
  if (response.status === 401) emit("signed-out");
  const body = await response.json().catch(() => ({}));
  const message = body.error ?? `The service answered with status ${response.status}.`;
  throw Object.assign(new Error(message), { status: response.status });
}

/** With a time limit, so that a lost connection does not keep one of the browser's six. */
export const read = (path, query) =>
  request(url(path, query), { signal: AbortSignal.timeout(PATIENCE) });

export const get = async (path, query) => (await read(path, query)).json();

export async function post(path, body = {}) {
  const response = await request(path, withJson(body));
  return response.status === 204 ? null : response.json();
}

export const withJson = (body) => ({
  method: "POST",
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify(body),
});

/**
 * Yields `[name, data]` for each server-sent event; a keep-alive has no name.
 * EventSource can neither post nor tell a refused token from a service that is down.
 */
export async function* events(address, options) {
  const headers = { ...options.headers, Accept: "text/event-stream" };
  const response = await request(address, { ...options, headers });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  while (true) {
    const { done, value } = await reader.read().catch((error) => {
      throw error.name === "AbortError" ? error : new Error(UNREACHABLE);
    });
    if (done) return;
    const blocks = (rest + value).split(/\r?\n\r?\n/);
    rest = blocks.pop();
    for (const lines of blocks.map((block) => block.split(/\r?\n/))) {
      const field = (name) =>
        lines.filter((line) => line.startsWith(name)).map((line) => line.slice(name.length));
      const data = field("data:").join("\n");
      yield [field("event:")[0]?.trim(), data ? JSON.parse(data) : null];
    }
  }
}

export const pause = (milliseconds) => new Promise((resume) => setTimeout(resume, milliseconds));
