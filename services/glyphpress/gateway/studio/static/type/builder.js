// Building a whole font: its options, its progress, and the download.

import { $, complain, el } from "../common/dom.js";
import { Job } from "../common/job.js";
import { charsetLabel, charsets, limits } from "../common/specs.js";
import { shelf } from "./shelf.js";

const STAGES = { drawing: "Drawing", assembling: "Assembling" };
const counted = (number) => number.toLocaleString("en");

function outcome({ characterCount, sizeBytes, doubtful, missing, notice }, extended) {
  const some = (lead, text) => {
    const all = [...text];
    return (
      text &&
      `${lead}: ${all.slice(0, 12).join(" ")}${all[12] ? ` and ${all.length - 12} more` : ""}`
    );
  };
  const size = `${counted(Math.ceil(sizeBytes / 1000))} kB`;
  return [
    `${counted(characterCount)} characters${extended ? " added" : ""}, ${size}.`,
    some("In doubt", doubtful),
    some("Could not be drawn", missing),
    notice,
  ]
    .filter(Boolean)
    .join("\n");
}

export class Builder {
  #job = new Job();
  #form;
  #typeface;
  #onBuilt;
  #edited = new Set();
  #running = false;

  /** `place` is where the typeface is on the shelf. */
  constructor(root, place, onBuilt) {
    root.append($("#builder").content.cloneNode(true));
    const form = (this.#form = $("form", root));
    this.#onBuilt = onBuilt;
    form.elements.family.maxLength = limits.MAX_FAMILY_NAME;
    for (const [value, size] of Object.entries(charsets)) {
      const tick = el("input", { type: "checkbox", name: "charsets", value });
      const title = `${counted(size)} characters`;
      $(".chips", form).append(el("label", { title }, tick, charsetLabel(value)));
    }
    form.oninput = ({ target }) => {
      this.#edited.add(target.name);
      this.#withdraw();
    };
    form.onsubmit = (event) => {
      event.preventDefault();
      this.#build();
    };
    form.elements.cancel.onclick = () => this.#withdraw();
    form.elements.poster.onclick = () => shelf.use(place);
  }

  /** A typeface with `extend` can also be added to as it is. */
  offer(typeface) {
    this.#typeface = typeface;
    $(".heading p", this.#form.parentElement).textContent = typeface ? `from ${typeface.name}` : "";
    $(".extend", this.#form).hidden = !typeface?.extend;
    if (!typeface?.extend) this.#form.elements.extend.checked = false;
    this.#withdraw();
  }

  /** Options for those that the user has not set. */
  suggest(family, names) {
    const fields = this.#form.elements;
    if (!this.#edited.has("family")) fields.family.value = family.slice(0, limits.MAX_FAMILY_NAME);
    if (this.#edited.has("charsets")) return;
    for (const tick of fields.charsets) tick.checked = names.includes(tick.value);
  }

  /** Stop a build, or take back its download, since it would no longer match the page. */
  #withdraw() {
    this.#job.cancel();
    const link = $("a", this.#form);
    URL.revokeObjectURL(link.href);
    this.#form.elements.family.disabled = this.#form.elements.extend.checked;
    $(".outcome", this.#form).textContent = this.#running ? "Cancelled." : "";
    this.#running = false;
    this.#turnTo(this.#form.elements.build);
  }

  /** Show one of the Build button, the progress and the link, and pass the focus on to it. */
  #turnTo(shown) {
    const parts = [this.#form.elements.build, $(".running", this.#form), $("a", this.#form)];
    const focused = parts.some((part) => part.contains(document.activeElement));
    for (const part of parts) part.hidden = part !== shown;
    if (focused) ($("button", shown) ?? shown).focus();
  }

  #build() {
    const form = this.#form;
    const { family, format, characters, extend, charsets: ticks, build } = form.elements;
    const names = new FormData(form).getAll("charsets");
    if (this.#running) return;
    if (!names.length && !characters.value) return complain(ticks[0], "Choose at least one set.");
    const request = {
      repertoire: { charsets: names, characters: characters.value },
      format: `FONT_FORMAT_${format.value.toUpperCase()}`,
    };
    const extended = extend.checked;
    const report = ({ stage, done, total }) => {
      $(".running span", form).textContent = total
        ? `${STAGES[stage] ?? stage} ${counted(done)} of ${counted(total)}`
        : "Starting";
      Object.assign($("progress", form), { max: total || 1, value: done });
    };
    this.#withdraw();
    this.#job.run("Building the font", async (signal) => {
      let next = build;
      this.#running = true;
      report({ done: 0 });
      this.#turnTo($(".running", form));
      try {
        const font = await (extended
          ? this.#typeface.extend(request, signal, report)
          : this.#typeface.make({ ...request, familyName: family.value }, signal, report));
        const name = `${font.name ?? family.value.trim()}.${format.value.replace("ufo", "ufoz")}`;
        const href = URL.createObjectURL(font.file);
        next = Object.assign($("a", form), { href, download: name, text: `Download ${name}` });
        $(".outcome", form).textContent = outcome(font.summary, extended);
        this.#onBuilt?.(font);
      } finally {
        if (!signal.aborted) {
          this.#running = false;
          this.#turnTo(next);
        }
      }
    });
  }
}
