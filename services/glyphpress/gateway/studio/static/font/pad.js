// The drawing pad, for a pointer or the keyboard.

import { $, ARROWS, svg } from "../common/dom.js";

const SQUARE = /[\p{sc=Hangul}\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]/u;
const USUAL = { xUnits: 520, capUnits: 710, ascenderUnits: 750, descenderUnits: -220 };
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** A curve through the middles of a stroke's steps, which takes the jitter out of it. */
function smooth(points) {
  const middle = ([x, y], [nextX, nextY]) => `${(x + nextX) / 2},${(y + nextY) / 2}`;
  const curves = points
    .slice(0, -1)
    .map((point, at) => `Q${point} ${middle(point, points[at + 1])}`);
  return `M${points[0]}${curves.join("")}L${points.at(-1)}`;
}

export class Pad {
  #root;
  #strokes = [];
  #nib;
  #down = false;
  #pen;

  constructor(root) {
    this.#root = root;
    root.onpointerdown = (event) => {
      if (event.button || !event.isPrimary) return;
      root.setPointerCapture(event.pointerId);
      this.#down = false;
      this.#follow(event);
      this.#press(true);
    };
    root.onpointermove = (event) => {
      if (event.isPrimary && root.hasPointerCapture(event.pointerId)) this.#follow(event);
    };
    root.onlostpointercapture = () => this.#press(false);
    root.onkeydown = (event) => {
      const [across, down] = ARROWS[event.key] ?? [];
      const step = event.shiftKey ? 10 : 50;
      if (event.key === " ") this.#press(!this.#down);
      else if (across === undefined) return;
      else this.#move(this.#nib[0] + across * step, this.#nib[1] + down * step);
      event.preventDefault();
    };
  }

  /** What has been drawn, if anything. */
  get shape() {
    const path = this.#strokes.map(smooth).join("");
    return path ? { path, pen: this.#pen } : undefined;
  }

  set pen(width) {
    this.#pen = width;
    this.#paint();
  }

  /** `ghost` is an SVG element to draw over. */
  clear(ghost) {
    [this.#strokes, this.#nib, this.#down] = [[], [-200, 0], false];
    $(".ghost", this.#root).replaceChildren(ghost ?? "");
    this.#paint();
  }

  undo() {
    this.#strokes.pop();
    this.#press(false);
  }

  rule(character, heights = USUAL) {
    const guide = (name, height) => [
      svg("path", { d: `M-650,${-height}h1300`, class: height ? "" : "base" }),
      svg("text", { x: -630, y: -height - 14 }, name),
    ];
    const guides = SQUARE.test(character)
      ? [svg("path", { d: "M-460,-840h920v920h-920zM0,-840v920M-460,-380h920" })]
      : [
          guide("Capitals", heights.capUnits),
          guide("x-height", heights.xUnits),
          guide("Baseline", 0),
          guide("Descender", heights.descenderUnits),
        ];
    $(".guides", this.#root).replaceChildren(...guides.flat());
  }

  #follow({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(
      this.#root.getScreenCTM().inverse(),
    );
    this.#move(x, y);
  }

  #move(x, y) {
    const frame = this.#root.viewBox.baseVal;
    this.#nib = [
      Math.round(clamp(x, frame.x, frame.x + frame.width)),
      Math.round(clamp(y, frame.y + this.#pen / 2, frame.y + frame.height - this.#pen / 2)),
    ];
    if (this.#down) this.#strokes.at(-1).push(this.#nib);
    this.#paint();
  }

  #press(down) {
    if ((this.#down = down)) this.#strokes.push([this.#nib]);
    this.#paint();
  }

  #paint() {
    const [ink, nib] = [$(".ink", this.#root), $(".nib", this.#root)];
    ink.setAttribute("d", this.shape?.path ?? "");
    ink.setAttribute("stroke-width", this.#pen);
    const [cx, cy] = this.#nib ?? [0, 0];
    for (const [name, value] of Object.entries({ cx, cy, r: this.#pen / 2 })) {
      nib.setAttribute(name, value);
    }
    this.#root.classList.toggle("down", this.#down);
  }
}
