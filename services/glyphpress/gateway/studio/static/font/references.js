// From the user's files and corrections to a typeface.

import { checkSize, chunked } from "../common/bytes.js";
import { CallError, call, line, stream } from "../common/calls.js";
import { receive } from "../type/fonts.js";
import { picture, shapeOf } from "./shapes.js";

export const isFont = ({ file }) => /\.(tt[fc]|ot[fc]|woff2?)$/i.test(file.name);
const isFromPicture = (glyph) => !("advanceUnits" in glyph);

/** Each upload is `{ file }` and any other fields of a `Reference`. */
async function request(first, uploads) {
  checkSize(uploads.map(({ file }) => file));
  const lines = uploads.map(({ file, ...fields }) =>
    chunked(file, (data, isFirst) => {
      const piece = isFirst ? { name: file.name, ...fields, data } : { continues: true, data };
      return { references: { files: [piece] } };
    }),
  );
  return [line(first), ...(await Promise.all(lines))];
}

async function read(uploads, characters, repertoire, signal) {
  const lines = await request({ references: { characters }, repertoire }, uploads);
  return (await call("GlyphService/ReadReferences", lines, signal)).style;
}

/**
 * A sheet's boxes cannot be corrected one by one, so what was read from pictures is sent again as
 * a picture a glyph, beside the corrections. Fonts are sent again as they are.
 */
async function corrected(given, fonts, corrections, repertoire, signal) {
  const kept = given.filter(({ character }) => !corrections.has(character));
  const shapes = [
    ...[...corrections].filter(([, shape]) => shape),
    ...kept.filter(isFromPicture).map((g) => [g.character, shapeOf(g)]),
  ];
  const characters = [...shapes.map(([char]) => char), ...kept.map((g) => g.character)].join("");
  if (!characters) throw new CallError("INVALID_ARGUMENT", "Every glyph has been left out");
  const pictures = await Promise.all(
    shapes.map(async ([character, shape]) => ({
      character,
      file: new File([await picture(shape)], `${character}.png`),
    })),
  );
  return read([...pictures, ...fonts], characters, repertoire, signal);
}

/**
 * `listed` is the characters to read, if not all. `corrections` maps a character to its shape, or
 * to null if it is left out. The fonts that it makes also have their `style`.
 */
export function typefaceOf(uploads, listed, corrections) {
  const fonts = uploads.filter(isFont);
  const styles = new Map();

  async function styleFor(repertoire, signal) {
    // A style keeps only as much of a font as the repertoire needs, but all of the pictures.
    const key = fonts.length ? JSON.stringify(repertoire) : "";
    if (styles.has(key)) return styles.get(key);
    let style = uploads.length ? await read(uploads, listed, repertoire, signal) : { given: [] };
    if (corrections.size)
      style = await corrected(style.given, fonts, corrections, repertoire, signal);
    styles.clear();
    return styles.set(key, style).get(key);
  }

  async function make(fields, signal, onProgress) {
    const style = await styleFor(fields.repertoire, signal);
    const written = style.given.filter(isFromPicture).map(({ character }) => character);
    const characters = fields.repertoire.characters + written.join(""); // whatever the sets
    const whole = { ...fields, style, repertoire: { ...fields.repertoire, characters } };
    const events = stream("GlyphService/GenerateFont", whole, signal);
    return { ...(await receive(events, onProgress)), style };
  }

  async function extend(fields, signal, onProgress) {
    const lines = await request(fields, uploads);
    const font = await receive(stream("GlyphService/ExtendFont", lines, signal), onProgress);
    return { ...font, name: fonts[0].file.name.replace(/\.\w+$/, "-Extended") };
  }

  const isOneFont = uploads.length === 1 && fonts.length === 1 && !corrections.size && !listed;
  return { name: "your references", make, extend: isOneFont ? extend : undefined };
}
