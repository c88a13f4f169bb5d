// Work that takes a while: it says what it is doing, and why it failed.

import { $, button, el } from "./dom.js";

const running = new Map();

function announce() {
  $("#working").textContent = [...running.values()].at(-1) ?? "";
  $("main").ariaBusy = running.size > 0;
}

/** The service starts a refusal with the field at fault, which means nothing on the page. */
export function sentence(words) {
  const cause = words.replace(
    /^[a-z_]+(\[\d+\])?(\.[a-z_]+(\[\d+\])?)*: /,
    (field) =>
      ({ "photo: ": "The photo: ", "logo: ": "The logo: ", "font: ": "The font: " })[field] ?? "",
  );
  const namesFile = /^[^:]*\.\w+: /.test(cause);
  return (namesFile ? cause : cause[0].toUpperCase() + cause.slice(1)).replace(/\.?$/, ".");
}

/** One run at a time: a new one cancels the one before. */
export class Job {
  #control;
  #problem;

  cancel() {
    this.#control?.abort();
    this.#problem?.remove();
  }

  async run(doing, work) {
    this.cancel();
    const { signal } = (this.#control = new AbortController());
    running.set(signal, `${doing}…`);
    announce();
    try {
      await work(signal);
    } catch (error) {
      if (!signal.aborted) this.#report(error, () => this.run(doing, work));
    } finally {
      running.delete(signal);
      announce();
    }
  }

  #report(error, again) {
    if (!error.status) console.error(error);
    this.#control.abort();
    this.#problem = el("div", {}, el("p", {}, sentence(error.message || error.name)));
    if (error.status !== "INVALID_ARGUMENT") {
      this.#problem.append(button({ onclick: again }, "Try again"));
    }
    this.#problem.append(button({ onclick: () => this.cancel() }, "Dismiss"));
    $("#problems").append(this.#problem);
  }
}
