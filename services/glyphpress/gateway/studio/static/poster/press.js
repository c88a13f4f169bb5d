// The layout service's calls, for one brief.

import { checkSize, chunked, decoded } from "../common/bytes.js";
import { call, line, stream } from "../common/calls.js";

const CANDIDATES = 4;

export function nameOf({ text, category }) {
  const words = [...(text ?? "").trim().replace(/\s+/g, " ")];
  return text ? `“${words.slice(0, 28).join("")}${words[28] ? "…" : ""}”` : `the ${category}`;
}

/** The service names an element by its position; the page does by its text. */
export function inWords(message, { elements }) {
  return message.replace(/elements\[(\d+)\]( \(\w+\)|\.\w+)?/g, (found, at) =>
    elements[at] ? nameOf(elements[at]) : found,
  );
}

export class Press {
  #brief;
  #materials;

  constructor(brief) {
    this.#brief = brief;
  }

  async #upload(signal) {
    const { photo, logo, typeface, elements } = this.#brief;
    const characters = elements.map(({ text }) => text ?? "").join("");
    const font = characters && (await typeface?.make({ repertoire: { characters } }, signal))?.file;
    const files = Object.entries({ photo, logo, font }).filter(([, file]) => file);
    checkSize(files.map(([, file]) => file));
    return Promise.all(
      files.map(([name, file]) => chunked(file, (data) => ({ materials: { [name]: data } }))),
    );
  }

  async *#send(method, request, signal) {
    this.#materials ??= await this.#upload(signal);
    try {
      yield* stream(`LayoutService/${method}`, [line(request), ...this.#materials], signal);
    } catch (error) {
      if (error.status) error.message = inWords(error.message, request.layout);
      throw error;
    }
  }

  /** Layouts of the copy. What is locked in `earlier` stays, and then so does its crop. */
  async layOut({ width, height }, earlier, seed, signal) {
    const locked = (earlier?.elements ?? []).filter((element) => element.locked);
    const elements = this.#brief.elements.map((element) => ({
      ...locked.find(({ id }) => id === element.id),
      ...element,
    }));
    const crop = elements.some((element) => element.locked) ? earlier.crop : undefined;
    const layout = { width, height, ...(crop && earlier), elements, crop };
    const layouts = [];
    for await (const reply of this.#send(
      "GenerateLayout",
      { layout, seed, count: CANDIDATES },
      signal,
    )) {
      layouts.push(...reply.candidates.map((candidate) => candidate.layout));
    }
    return layouts;
  }

  /** `{ file, warnings }` */
  async render(layout, format, signal) {
    const { colors } = this.#brief;
    const request = { layout, colors, format: `POSTER_FORMAT_${format.toUpperCase()}` };
    const [chunks, warnings] = [[], []];
    for await (const { poster, chunk } of this.#send("RenderPoster", request, signal)) {
      if (poster) warnings.push(...poster.warnings);
      else chunks.push(decoded(chunk));
    }
    return { file: new Blob(chunks), warnings };
  }
}

export const inspect = async (layout, signal) =>
  (await call("LayoutService/InspectLayout", { layout }, signal)).findings;

export const repair = (layout, signal) => call("LayoutService/RepairLayout", { layout }, signal);
