// Files coming in by drop or by choice, and going out as downloads.

import { $, el } from "./dom.js";

async function filesIn(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) return [await new Promise((...ends) => entry.file(...ends))];
  const reader = entry.createReader();
  const entries = [];
  for (let more; (more = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    entries.push(...more);
  }
  entries.sort((one, other) => (one.name < other.name ? -1 : 1));
  return (await Promise.all(entries.map(filesIn))).flat();
}

async function dropped({ items }) {
  const files = [...items]
    .filter((item) => item.kind === "file")
    .map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? filesIn(entry) : item.getAsFile();
    });
  return (await Promise.all(files)).flat();
}

/** `zone` holds a file input. Files and folders may be dropped anywhere on `area`. */
export function takeFiles(zone, take, area = zone) {
  const input = $("input", zone);
  const hand = (files) => files.length && take(files);
  input.onchange = () => {
    hand([...input.files]);
    input.value = "";
  };
  for (const type of ["dragover", "dragleave", "drop"]) {
    area.addEventListener(type, async (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      event.stopPropagation();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") hand(await dropped(event.dataTransfer));
    });
  }
}

// A file that misses would take the page's place, and the work with it.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}

export function download(blob, name) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
