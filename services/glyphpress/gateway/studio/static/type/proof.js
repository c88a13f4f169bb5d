// Any text, set live in a typeface, at several sizes.

import { $, debounced, el } from "../common/dom.js";
import { Job } from "../common/job.js";
import { ascii, limits } from "../common/specs.js";
import { wear } from "./fonts.js";

const SIZES = [32, 24, 18, 14, 11];

export class Proof {
  #job = new Job();
  #root;
  #field;
  #onFont;
  #typeface;
  #asked = new Set();
  #summary = { doubtful: "", missing: "" };
  #edited = false;
  #also = "";

  /** `onFont` gets each font that is shown. All of `root`'s parent can use it, as `--face`. */
  constructor(root, onFont) {
    root.append($("#proof").content.cloneNode(true));
    [this.#root, this.#field, this.#onFont] = [root, $("textarea", root), onFont];
    this.#field.maxLength = limits.MAX_COPY;
    const soon = debounced(() => this.#catchUp(), 200);
    this.#field.oninput = () => {
      this.#edited = true;
      this.#set();
      soon();
    };
    const size = $("input", root);
    if (matchMedia("(width < 50rem)").matches) size.value = 36;
    size.oninput = () => {
      root.style.setProperty("--size", `${size.value}px`);
      $("output", root).value = size.value;
    };
    size.oninput();
  }

  /** The text to show, unless the user has typed their own. */
  suggest(text) {
    if (!this.#edited) this.#field.value = text;
  }

  /** Characters to draw besides the text's. */
  include(characters) {
    this.#also = characters;
    this.#catchUp();
  }

  show(typeface) {
    this.#typeface = typeface;
    this.#root.parentElement.classList.add("stale");
    if (typeface) this.#draw();
    else this.#job.cancel();
  }

  get #text() {
    return this.#field.value.normalize();
  }

  #catchUp() {
    const isNew = (char) => char !== "\n" && !this.#asked.has(char);
    if (this.#typeface && [...(this.#text + this.#also)].some(isNew)) this.#draw();
  }

  #draw() {
    this.#job.run("Drawing", async (signal) => {
      const asked = new Set(ascii + this.#text + this.#also);
      const repertoire = { characters: [...asked].join("") };
      const font = await this.#typeface.make({ repertoire }, signal);
      await wear(this.#root.parentElement, font.file, signal);
      [this.#asked, this.#summary] = [asked, font.summary];
      this.#root.parentElement.classList.remove("stale");
      this.#onFont?.(font);
      this.#set();
      this.#catchUp();
    });
  }

  #set() {
    const { doubtful, missing } = this.#summary;
    const text = this.#text;
    const marked = [...text].map((char) => {
      if (doubtful.includes(char)) return el("mark", {}, char);
      const drawn = char === "\n" || (this.#asked.has(char) && !missing.includes(char));
      return drawn ? char : el("span", { className: "absent" }, char);
    });
    $(".typed div", this.#root).replaceChildren(...marked, "\u200b");
    const among = (characters) => [...characters].filter((char) => text.includes(char)).join(" ");
    $(".lacking", this.#root).textContent = [
      among(doubtful) && `In doubt: ${among(doubtful)}`,
      among(missing) && `Cannot be drawn: ${among(missing)}`,
    ]
      .filter(Boolean)
      .join(" · ");
    const row = (size) => {
      const sample = el("p", {}, text.replaceAll("\n", " "));
      sample.style.fontSize = `${size}px`;
      return el("div", {}, el("small", {}, size), sample);
    };
    $(".waterfall", this.#root).replaceChildren(...SIZES.map(row));
  }
}
