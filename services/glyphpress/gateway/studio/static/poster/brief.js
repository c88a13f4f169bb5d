// What the user asks of a poster: the photo, the copy, the font and the sizes.

import { $, $$, debounced, el, remover } from "../common/dom.js";
import { takeFiles } from "../common/files.js";
import { limits, slots } from "../common/specs.js";
import { shelf } from "../type/shelf.js";

const SIZES = [
  ["Portrait", 1080, 1350],
  ["Square", 1080, 1080],
  ["Story", 1080, 1920],
  ["Banner", 1200, 628],
  ["A4, 300 dpi", 2480, 3508],
  ["As the photo", 0, 0],
];
const PLACES = { font: "Font tab", impression: "Impression tab", file: "File" };
const sizes = new Map(); // by their tick boxes
const files = {};
let lines = 0;
let changed = () => {};

export function onChange(listener) {
  changed = listener;
}

export function read() {
  const texts = $$("#copy textarea").filter((field) => field.value.trim());
  const elements = texts.map(({ name, value }) => ({ id: name, category: "text", text: value }));
  return {
    ...files,
    elements: files.logo ? [...elements, { id: "logo", category: "logo" }] : elements,
    typeface: shelf.typefaces.get($("#poster-font").value),
    colors: $("#branded").checked ? [$("#brand").value] : [],
    sizes: [...sizes].filter(([tick]) => tick.checked).map(([, size]) => size),
  };
}

function addSize(name, width, height, checked) {
  const tick = el("input", { type: "checkbox", checked });
  const measures = width ? `${width} × ${height}` : "";
  tick.onchange = () => {
    tick.checked ||= !read().sizes.length;
    changed();
  };
  sizes.set(tick, { name: name ?? measures, width, height });
  const label = el(
    "label",
    { className: "tick" },
    tick,
    name ?? "Custom",
    el("small", {}, measures),
  );
  $("#sizes").append(label);
}

function numberLines() {
  const fields = $$("#copy textarea");
  fields.forEach((field, at) => {
    field.ariaLabel = field.placeholder = at ? `Text ${at + 1}` : "Headline";
    Object.assign(field.nextSibling, { hidden: !at, ariaLabel: `Remove text ${at + 1}` });
  });
  $("#add-line").disabled = fields.length >= slots - 1; // one is the logo's
}

function addLine() {
  const field = el("textarea", { name: `text-${++lines}`, rows: 1, maxLength: limits.MAX_COPY });
  field.dir = "auto";
  field.oninput = debounced(() => changed(), 600);
  const remove = remover("", () => {
    field.parentElement.remove();
    numberLines();
    $("#add-line").focus();
    changed();
  });
  $("#copy").append(el("div", { className: "inline" }, field, remove));
  numberLines();
  return field;
}

function listFonts(chosen = $("#poster-font").value) {
  const options = [...shelf.typefaces].map(
    ([place, { name }]) => new Option(`${PLACES[place]}: ${name}`, place, false, place === chosen),
  );
  $("#poster-font").replaceChildren(new Option("Built-in", ""), ...options);
  changed();
}

function setFile(name, file, otherwise) {
  files[name] = file;
  $(`#${name}-drop strong`).textContent = file?.name ?? otherwise;
  $("#no-logo").hidden = !files.logo;
  changed();
}

takeFiles($("#photo-drop"), ([file]) => setFile("photo", file), $("#poster"));
takeFiles($("#logo-drop"), ([file]) => setFile("logo", file));
takeFiles($("#font-drop"), ([file]) => {
  shelf.put("file", { name: file.name, make: async () => ({ file }) });
  listFonts("file");
});
$("#no-logo").onclick = () => {
  setFile("logo", undefined, "Add a logo");
  $("#logo-drop input").focus();
};
$("#add-line").onclick = () => addLine().focus();
$("#poster-font").onchange = $("#branded").onchange = () => changed();
$("#brand").onchange = () => {
  $("#branded").checked = true;
  changed();
};

const { width, height } = $("#own-size").elements;
[width.min, width.max] = [height.min, height.max] = limits.CANVAS_SIDES;
$("#own-size").onsubmit = (event) => {
  event.preventDefault();
  const [wide, high] = [width.valueAsNumber, height.valueAsNumber];
  const [known] = [...sizes].find(([, size]) => size.width === wide && size.height === high) ?? [];
  if (known) known.checked = true;
  else addSize(undefined, wide, high, true);
  event.target.reset();
  changed();
};

shelf.addEventListener("change", () => listFonts());
shelf.addEventListener("use", ({ detail }) => listFonts(detail));
SIZES.forEach((size, at) => addSize(...size, !at));
addLine();
addLine();
listFonts();
