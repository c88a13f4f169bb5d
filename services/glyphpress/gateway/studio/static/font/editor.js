// The dialog in which a glyph is drawn, renamed or left out.

import { $, complain } from "../common/dom.js";
import { scriptOf } from "../type/samples.js";
import { Pad } from "./pad.js";
import { shapeOf, strokeWidth } from "./shapes.js";

const dialog = $("#editor");
const form = $("form", dialog);
const fields = form.elements;
const pad = new Pad($("#pad"));
let penIsChosen = false;

fields.close.onclick = () => dialog.close();
fields.undo.onclick = () => pad.undo();
fields.pen.oninput = () => {
  penIsChosen = true;
  pad.pen = fields.pen.valueAsNumber;
};

/** `save` gets the character and the drawing, if there is one. */
function open({ title, action, character, ghost, style, omit, save }) {
  $("#editor-title").textContent = title;
  fields.save.textContent = action;
  fields.character.value = character;
  fields.omit.hidden = !omit;
  fields.omit.onclick = omit;
  if (style && !penIsChosen && !dialog.open) fields.pen.value = 1.1 * strokeWidth(style.given);
  pad.pen = fields.pen.valueAsNumber;
  pad.clear(ghost);
  fields.character.oninput = () => pad.rule(fields.character.value, style?.heights);
  fields.character.oninput();
  form.onsubmit = (event) => {
    event.preventDefault();
    const [typed, more] = fields.character.value.trim().normalize();
    if (!typed || more) complain(fields.character, "Give one character.");
    else save(typed, pad.shape);
  };
  if (!dialog.open) dialog.showModal();
  (character ? $("#pad") : fields.character).focus();
}

const needDrawing = () => complain(fields.character, "Draw it first.");

/** Draw one telling character after another. `correct` takes pairs of a character and a shape. */
export function drawNew(style, correct, done = (style?.given ?? []).map((g) => g.character)) {
  const { first } = scriptOf(done.at(-1) ?? "");
  open({
    title: "Draw a character",
    action: "Add, and draw another",
    character: [...first].find((char) => !done.includes(char)) ?? "",
    style,
    save(character, shape) {
      if (!shape) return needDrawing();
      correct([character, shape]);
      drawNew(style, correct, [...done, character]);
    },
  });
}

/** Redraw a glyph over its ghost. One that was read can also be renamed, or left out. */
export function edit(character, ghost, style, correct) {
  const given = (char) => style.given.find((glyph) => glyph.character === char);
  const finish = (...pairs) => {
    dialog.close();
    correct(...pairs);
  };
  open({
    title: given(character) ? "Redraw or rename" : "Redraw",
    action: "Save",
    character,
    ghost,
    style,
    omit: given(character) && (() => finish([character, null])),
    save(named, shape) {
      if (shape) return finish([named, shape]);
      if (named === character || !given(character)) return needDrawing();
      // If the new name is taken, the two were most likely written in each other's boxes.
      const other = given(named) ? shapeOf(given(named)) : null;
      finish([named, shapeOf(given(character))], [character, other]);
    },
  });
}
