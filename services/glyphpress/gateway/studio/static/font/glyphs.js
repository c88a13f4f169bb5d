// The grids of glyphs: in doubt, read, and generated.

import { $, $$, button, el, refill, roving, svg } from "../common/dom.js";
import { shapeOf } from "./shapes.js";

$$(".glyphs").forEach(roving);

const codeOf = (char) => `U+${char.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;

/** `choose` gets a character and a copy of its drawing. */
export function showGlyphs({ style, summary }, choose) {
  const cell = (char, drawing) => {
    const doubtful = summary.doubtful.includes(char);
    const properties = {
      className: doubtful ? "doubtful" : "",
      title: codeOf(char),
      ariaLabel: doubtful ? `${char}, in doubt` : char,
      onclick: () => choose(char, drawing.cloneNode(true)),
    };
    const frame = svg("svg", { viewBox: "-780 -1080 1560 1560" }, drawing);
    return button(properties, frame, el("span", {}, char));
  };
  const typeset = (char) => cell(char, svg("text", {}, char));
  const generated = Object.keys(summary.confidences).filter(
    (char) => char.trim() && !summary.given.includes(char),
  );
  const grids = {
    doubtful: [...summary.doubtful].map(typeset),
    read: style.given
      .toSorted((one, other) => (one.character < other.character ? -1 : 1))
      .map((glyph) => cell(glyph.character, svg("path", { d: shapeOf(glyph).path }))),
    generated: generated.sort().map(typeset),
  };
  for (const [id, cells] of Object.entries(grids)) {
    $(`#${id}`).hidden = !cells.length;
    refill($(`#${id} .glyphs`), cells);
  }
}
