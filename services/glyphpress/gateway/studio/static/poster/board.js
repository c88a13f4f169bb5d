// The candidates for one size, and the edits made to them.

import { inspect } from "./press.js";

class Draft {
  history = [];
  url;
  warnings = [];
  findings = [];
  #drawn = [];

  constructor(layout) {
    this.layout = layout;
  }

  /** Layouts are replaced, never changed. */
  edit(layout) {
    this.history.push(this.layout);
    this.layout = layout;
  }

  undo() {
    this.layout = this.history.pop() ?? this.layout;
  }

  isDrawn(press) {
    return this.#drawn[0] === press && this.#drawn[1] === this.layout;
  }

  async draw(press, signal) {
    if (this.isDrawn(press)) return;
    const { layout } = this;
    const [{ file, warnings }, findings] = await Promise.all([
      press.render(layout, "jpeg", signal),
      inspect(layout, signal),
    ]);
    URL.revokeObjectURL(this.url);
    Object.assign(this, { url: URL.createObjectURL(file), warnings, findings });
    this.#drawn = [press, layout];
  }
}

export class Board {
  drafts = [];
  chosen;
  #seed = 0;
  #due = true;

  constructor(size) {
    this.size = size;
  }

  again() {
    this.#seed++;
    this.#due = true;
  }

  /** Take new copy. Boxes that the user has edited stay, if they are still for the same texts. */
  reword(elements) {
    const ids = (list) => list.map(({ id }) => id).join();
    this.#due ||=
      !this.chosen?.history.length || ids(this.chosen.layout.elements) !== ids(elements);
    if (this.#due) return;
    const reworded = (layout) => ({
      ...layout,
      elements: layout.elements.map((element, at) => ({ ...element, ...elements[at] })),
    });
    for (const draft of this.drafts) {
      draft.layout = reworded(draft.layout);
      draft.history = draft.history.map(reworded);
    }
  }

  get isDue() {
    return this.#due;
  }

  async layOut(press, signal) {
    if (!this.#due) return;
    const layouts = await press.layOut(this.size, this.chosen?.layout, this.#seed, signal);
    const drafts = layouts.map((layout) => new Draft(layout));
    await drafts[0].draw(press, signal);
    this.discard();
    [this.drafts, this.chosen, this.#due] = [drafts, drafts[0], false];
  }

  discard() {
    for (const { url } of this.drafts) URL.revokeObjectURL(url);
  }
}
