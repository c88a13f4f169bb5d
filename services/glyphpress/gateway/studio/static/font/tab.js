// The Font tab: the references and their corrections, and the typeface that they give.

import { $, complain, el, remover, showWork } from "../common/dom.js";
import { takeFiles } from "../common/files.js";
import { Builder } from "../type/builder.js";
import { Proof } from "../type/proof.js";
import { proofText } from "../type/samples.js";
import { shelf } from "../type/shelf.js";
import { drawNew, edit } from "./editor.js";
import { showGlyphs } from "./glyphs.js";
import { isFont, typefaceOf } from "./references.js";
import "./template.js";

const WORST = 48; // of a built font's glyphs in doubt, so many are offered for redrawing
const panel = $("#font");
const uploads = new Set();
const corrections = new Map();
let style;

const proof = new Proof($(".proof", panel), (font) => {
  style = font.style;
  const named = [...uploads].find(isFont)?.file.name.match(/^[\p{L}\p{N} -]+/u);
  builder.suggest(named ? `${named[0].slice(0, 24)} New` : "My Hand", style.charsets);
  proof.suggest(proofText(style.charsets));
  showWork(panel, true);
  $("#editor").style.setProperty("--face", $(".work", panel).style.getPropertyValue("--face"));
  showGlyphs(font, (char, ghost) => edit(char, ghost, style, correct));
});
const builder = new Builder($(".builder", panel), "font", ({ summary }) =>
  proof.include([...summary.doubtful].slice(0, WORST).join("")),
);

function changed() {
  const empty = !uploads.size && ![...corrections.values()].some(Boolean);
  if (empty) {
    corrections.clear();
    style = undefined;
    showWork(panel, false);
  }
  if (!uploads.size) $("#listed").value = "";
  $("#listed-field").hidden = !uploads.size;
  const copies = [...uploads].map((upload) => ({ ...upload }));
  const typeface = empty ? undefined : typefaceOf(copies, $("#listed").value, new Map(corrections));
  proof.show(typeface);
  builder.offer(typeface);
  shelf.put("font", typeface);
}

function correct(...pairs) {
  for (const [char, shape] of pairs) corrections.set(char, shape);
  changed();
  list();
}

/** A picture can be told its character, and a variable font where to be read: "wght=700". */
function option(upload) {
  const font = isFont(upload);
  const field = el("input", {
    className: font ? "axes" : "character",
    placeholder: font ? "wght=400" : "Auto",
    ariaLabel: `${font ? "Axes of" : "Character in"} ${upload.file.name}`,
    title: font ? "Where to read a variable font" : "The character that it shows",
    value: upload.character ?? Object.entries(upload.axes ?? {}).map((a) => a.join("=")).join(" "),
    autocapitalize: "off",
  });
  field.onchange = () => {
    const typed = field.value.trim();
    const axes = typed.split(/[ ,]+/).filter(Boolean).map((axis) => axis.split("="));
    if (!font) upload.character = typed;
    else if (axes.some(([, value]) => !value || isNaN(value))) return complain(field, "Write it as wght=700.");
    else upload.axes = Object.fromEntries(axes);
    changed();
  };
  return field;
}

function list() {
  const row = (name, holder, key, ...fields) => {
    const remove = remover(name, () => {
      const place = [...$("#references").children].indexOf(remove.parentElement);
      holder.delete(key);
      changed();
      list();
      ($("#references").children[place]?.lastChild ?? $("#draw")).focus();
    });
    return el("li", {}, el("span", { title: name }, name), ...fields, remove);
  };
  const change = (shape) => (!shape ? "left out" : shape.pen ? "drawn here" : "renamed");
  $("#references").replaceChildren(
    ...[...corrections].map(([char, shape]) => row(`${char}, ${change(shape)}`, corrections, char)),
    ...[...uploads].map((upload) => row(upload.file.name, uploads, upload, option(upload))),
  );
}

function add(files) {
  for (const file of files) uploads.add({ file });
  changed();
  list();
}

takeFiles($("#reference-drop"), add, panel);
$("#listed").onchange = changed;
$("#draw").onclick = () => drawNew(style, correct);
