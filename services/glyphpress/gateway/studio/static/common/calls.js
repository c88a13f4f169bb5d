// gRPC calls, through the bridge: a message a line, each way.

import { askForKey, currentKey } from "./key.js";

const LEADS = {
  UNAVAILABLE: "The service cannot be reached just now",
  RESOURCE_EXHAUSTED: "The server has no room for this just now",
  DEADLINE_EXCEEDED: "This took too long",
  UNIMPLEMENTED: "This server does not offer that",
  INTERNAL: "The server failed",
  UNKNOWN: "The server failed",
};

export class CallError extends Error {
  constructor(status, details) {
    const lead = LEADS[status];
    super(lead ? [lead, details].filter(Boolean).join(": ") : details || status);
    this.status = status;
  }
}

/** A message as part of a request's body. */
export const line = (message) => `${JSON.stringify(message)}\n`;

async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let part; !(part = await reader.read()).done; ) {
    const whole = (rest + part.value).split("\n");
    rest = whole.pop();
    yield* whole.map((text) => JSON.parse(text));
  }
}

async function* attempt(method, parts, key, signal) {
  const headers = { "Content-Type": "application/x-ndjson" };
  if (key) headers.Authorization = `Bearer ${key}`;
  let end = { status: "UNAVAILABLE", details: "the connection was lost" };
  try {
    const body = new Blob(parts);
    const response = await fetch(`calls/${method}`, { method: "POST", headers, body, signal });
    if (!response.ok) return { status: "UNAVAILABLE", details: `HTTP ${response.status}` };
    for await (const reply of lines(response)) {
      signal.throwIfAborted();
      if (reply.status) end = reply;
      else yield reply.message;
    }
  } catch (error) {
    if (!(error instanceof TypeError)) throw error; // which is how fetch reports the network
  }
  signal.throwIfAborted();
  return end;
}

/** The replies to a request, which is one message or a list of lines. */
export async function* stream(method, request, signal) {
  const parts = Array.isArray(request) ? request : [line(request)];
  for (;;) {
    const key = currentKey();
    const { status, details } = yield* attempt(method, parts, key, signal);
    if (status === "OK") return;
    if (status !== "UNAUTHENTICATED") throw new CallError(status, details);
    if (key === currentKey() && !(await askForKey())) {
      throw new CallError(status, "This server needs a key");
    }
  }
}

export async function call(method, request, signal) {
  let only;
  for await (only of stream(method, request, signal));
  return only;
}
