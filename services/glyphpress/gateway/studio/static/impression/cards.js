// A card shows one candidate: `{ impression, seed }`, as GenerateImpressionFont takes them.

import { stream } from "../common/calls.js";
import { button, el } from "../common/dom.js";
import { receive, wear } from "../type/fonts.js";
import { scriptOf } from "../type/samples.js";

const ruler = document.createElement("canvas").getContext("2d");

export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

function nameOf({ impression: { words, towards, mix }, seed }) {
  return towards ? `the blend, ${Math.round(100 * mix)}%` : `${words}, no. ${seed + 1}`;
}

export const typefaceOf = (candidate) => ({
  name: nameOf(candidate),
  make(fields, signal, onProgress) {
    const request = { ...fields, ...candidate };
    return receive(stream("ImpressionService/GenerateImpressionFont", request, signal), onProgress);
  },
});

export class Card {
  candidate;
  #large = el("span", { className: "large" });
  #small = el("span", { className: "small" });
  #label = el("small");
  #face;
  #mark;

  /** Each handler gets the candidate. With no `onMark`, it cannot be marked for blending. */
  constructor(onChoose, onMark) {
    this.#face = button({ onclick: () => onChoose(this.candidate) }, this.#large, this.#small);
    this.#mark = button({ hidden: !onMark, onclick: () => onMark(this.candidate) }, "Blend");
    const foot = el("div", {}, this.#label, this.#mark);
    this.element = el("div", { className: "card" }, this.#face, foot);
  }

  /** Take a candidate, which is yet to be drawn. */
  hold(candidate) {
    this.candidate = candidate;
    this.element.classList.add("stale");
    this.#label.textContent = this.#face.ariaLabel = nameOf(candidate);
    this.#mark.ariaLabel = `Blend ${nameOf(candidate)}`;
  }

  /** Gives how its words were understood. If they were not, the card stays as it was. */
  async draw(sample, signal, candidate = this.candidate) {
    const { word, text } = scriptOf(sample || candidate.impression.words);
    const repertoire = { characters: (sample || word) + text };
    const font = await typefaceOf(candidate).make({ repertoire }, signal);
    await wear(this.element, font.file, signal);
    this.hold(candidate);
    this.#set(this.#large, sample || word);
    this.#set(this.#small, text);
    this.element.classList.remove("stale");
    return font.understanding;
  }

  /** `--ems` is the line's length, by which a long one is made to fit. */
  #set(line, text) {
    ruler.font = `100px ${this.element.style.getPropertyValue("--face")}`;
    line.style.setProperty("--ems", ruler.measureText(text).width / 100);
    line.textContent = text;
  }

  reflect(chosen, marked) {
    this.#face.ariaPressed = same(chosen, this.candidate);
    this.#mark.ariaPressed = marked.some((one) => same(one, this.candidate));
  }
}
