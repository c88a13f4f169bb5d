// The Font tab: the references and their corrections, and the typeface that they give.

import { $, complain, el, remover, showWork } from "../common/dom.js";
import { takeFiles } from "../common/files.js";
import { Builder } from "../type/builder.js";
import { Proof } from "../type/proof.js";
import { proofText, scriptOf } from "../type/samples.js";
import { shelf } from "../type/shelf.js";
import { drawNew, edit } from "./editor.js";
import { showGlyphs } from "./glyphs.js";
import { isFont, typefaceOf } from "./references.js";
import "./template.js";

const WORST = 48; // of a built font's glyphs in doubt, so many are offered for redrawing
const panel = $("#font");
const uploads = new Map(); // each with its field in the list
const corrections = new Map();
let style;

const proof = new Proof($(".proof", panel), (font) => {
  style = font.style;
  const typed = scriptOf(Object.keys(font.summary.confidences).join("")).sets;
  const known = typed.some((name) => style.charsets.includes(name));
  const sets = known ? style.charsets : [...style.charsets, typed[0]];
  builder.suggest([...uploads.keys()].some(isFont) ? "My Font" : "My Hand", sets);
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
  const copies = [...uploads.keys()].map((upload) => ({ ...upload }));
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

/** A picture can be told its character, and a font its axes or face: "wght=700 face=2". */
function option(upload) {
  const font = isFont(upload);
  const field = el("input", {
    className: font ? "axes" : "character",
    placeholder: font ? "Axes" : "Auto",
    ariaLabel: `${font ? "Axes of" : "Character in"} ${upload.file.name}`,
    title: font
      ? "For a variable font, wght=700; for a collection, face=2"
      : "The character that it shows",
    autocapitalize: "off",
  });
  field.onchange = () => {
    const typed = field.value.trim();
    const axes = typed
      .split(/[ ,]+/)
      .filter(Boolean)
      .map((axis) => axis.split("="));
    if (font && axes.some(([, value]) => !value || !Number.isFinite(Number(value)))) {
      return complain(field, "Write it as wght=700.");
    }
    const { face: faceIndex, ...named } = Object.fromEntries(axes);
    Object.assign(upload, font ? { faceIndex, axes: named } : { character: typed });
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
    ...[...uploads].map(([upload, field]) => row(upload.file.name, uploads, upload, field)),
  );
}

function add(files) {
  for (const upload of files.map((file) => ({ file }))) uploads.set(upload, option(upload));
  changed();
  list();
}

takeFiles($("#reference-drop"), add, panel);
$("#listed").onchange = changed;
$("#draw").onclick = () => drawNew(style, correct);
