// Font files: receiving them, and setting parts of the page in them.
//
// A typeface, here, is `{ name, make(request, signal, onProgress) }`. `make` takes a repertoire,
// and perhaps a format and a family name, and gives what `receive` does.

import { decoded } from "../common/bytes.js";

/** `{ file, summary }`, and `understanding` if it was made from words. */
export async function receive(events, onProgress) {
  const chunks = [];
  const font = {};
  for await (const { chunk, progress, ...other } of events) {
    if (chunk) chunks.push(decoded(chunk));
    if (progress) onProgress?.(progress);
    Object.assign(font, other);
  }
  return { ...font, file: new Blob(chunks) };
}

const worn = new WeakMap();
let count = 0;

/** Make a font the element's `--face`, in place of the one that it had. */
export async function wear(element, file, signal) {
  const face = await new FontFace(`made-${++count}`, await file.arrayBuffer()).load();
  signal.throwIfAborted();
  document.fonts.delete(worn.get(element) ?? face);
  document.fonts.add(face);
  worn.set(element, face);
  element.style.setProperty("--face", face.family);
}
