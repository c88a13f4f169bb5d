// A card shows one candidate: `{ impression, seed }`, as GenerateImpressionFont takes them.

import { stream } from "../common/calls.js";
import { button, el } from "../common/dom.js";
import { receive, wear } from "../type/fonts.js";
import { scriptOf } from "../type/samples.js";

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
    this.element = el("div", { className: "card blank" }, this.#face, foot);
  }

  /** Take a candidate, which is yet to be drawn. */
  hold(candidate) {
    this.candidate = candidate;
    this.element.classList.add("stale");
    this.#label.textContent = this.#face.ariaLabel = nameOf(candidate);
    this.#mark.ariaLabel = `Blend ${nameOf(candidate)}`;
  }

  /** Gives how its words were understood. */
  async draw(sample, signal) {
    const { word, text } = scriptOf(sample || this.candidate.impression.words);
    const repertoire = { characters: (sample || word) + text };
    const font = await typefaceOf(this.candidate).make({ repertoire }, signal);
    await wear(this.element, font.file, signal);
    [this.#large.textContent, this.#small.textContent] = [sample || word, text];
    this.element.classList.remove("stale", "blank");
    return font.understanding;
  }

  reflect(chosen, marked) {
    this.#face.ariaPressed = same(chosen, this.candidate);
    this.#mark.ariaPressed = marked.some((one) => same(one, this.candidate));
  }
}
