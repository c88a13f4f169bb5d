// Glyph shapes. A shape is `{ path }` to fill or `{ path, pen }` to stroke: SVG path data in font
// units, with y down and x = 0 in the middle.

import { decoded } from "../common/bytes.js";

const [OPENS, CONTROL] = [0, 2];
const FRAME = { top: 1050, height: 1400, pixels: 496 };

function pointsOf({ stepsUnits, tags }) {
  let [x, y] = [0, 0];
  return [...decoded(tags)].map((tag, index) => {
    return { tag, x: (x += stepsUnits[2 * index]), y: (y -= stepsUnits[2 * index + 1]) };
  });
}

/** The shape of a `StoredGlyph`. */
export function shapeOf(glyph) {
  const points = pointsOf(glyph);
  const across = points.map(({ x }) => x);
  const middle = (Math.min(...across) + Math.max(...across)) / 2;
  let [path, waiting] = ["", []];
  for (const { tag, x, y } of points) {
    waiting.push(`${x - middle},${y}`);
    if (tag === CONTROL) continue;
    path += (tag === OPENS ? "M" : "LQC"[waiting.length - 1]) + waiting.join(" ");
    waiting = [];
  }
  return { path };
}

/** About how thick the strokes of some stored glyphs are: twice their area over their edges. */
export function strokeWidth(glyphs) {
  let [area, edge] = [0, 0];
  for (const points of glyphs.map(pointsOf)) {
    let own = 0;
    points.forEach(({ tag, x, y }, index) => {
      if (tag === OPENS) return;
      const last = points[index - 1];
      own += (last.x * y - x * last.y) / 2;
      edge += Math.hypot(x - last.x, y - last.y);
    });
    area += Math.abs(own);
  }
  return (2 * area) / edge;
}

/** A PNG. All are in one frame, so the service keeps their sizes relative to one another. */
export function picture({ path, pen }) {
  const canvas = new OffscreenCanvas(2 * FRAME.pixels, FRAME.pixels);
  const context = canvas.getContext("2d");
  const scale = FRAME.pixels / FRAME.height;
  context.fillStyle = "white";
  context.fillRect(0, 0, canvas.width, canvas.height);
  context.setTransform(scale, 0, 0, scale, FRAME.pixels, FRAME.top * scale);
  Object.assign(context, {
    fillStyle: "black",
    lineWidth: pen,
    lineCap: "round",
    lineJoin: "round",
  });
  context[pen ? "stroke" : "fill"](new Path2D(path));
  return canvas.convertToBlob();
}
