// Files as protobuf JSON holds them: in base64, and in chunks.

import { CallError, line } from "./calls.js";
import { limits } from "./specs.js";

export function decoded(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

const encoded = (blob) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(new Error("A file has changed or gone: add it again"));
    reader.readAsDataURL(blob);
  });

export function checkSize(files) {
  if (files.reduce((sum, file) => sum + file.size, 0) > limits.MAX_UPLOAD_BYTES) {
    const most = limits.MAX_UPLOAD_BYTES / 2 ** 20;
    throw new CallError("INVALID_ARGUMENT", `The files may be up to ${most} MiB in all`);
  }
}

/** The lines that upload a file. `wrap(data, isFirst)` makes each chunk's message. */
export async function chunked(file, wrap) {
  const lines = [];
  for (let at = 0; at === 0 || at < file.size; at += limits.CHUNK_BYTES) {
    lines.push(line(wrap(await encoded(file.slice(at, at + limits.CHUNK_BYTES)), at === 0)));
  }
  return new Blob(lines);
}
