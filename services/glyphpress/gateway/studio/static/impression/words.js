// The words that the service knows, and what it made of the user's.

import { call } from "../common/calls.js";
import { $, button, el, refill, roving } from "../common/dom.js";
import { Job } from "../common/job.js";

const job = new Job();
const chips = roving($("#known .chips"));
const field = $("#words-form").elements.words;

function append(word) {
  field.value = [field.value.replace(/[\s,]+$/, ""), word].filter(Boolean).join(", ");
}

$("#known").ontoggle = () => {
  if (!$("#known").open || chips.children.length) return;
  job.run("Listing the words", async (signal) => {
    const { tags } = await call("ImpressionService/ListImpressions", {}, signal);
    refill(
      chips,
      tags.map(({ name }) => button({ onclick: () => append(name) }, name)),
    );
  });
};

export function showUnderstanding({ terms }) {
  const rows = terms.flatMap(({ text, weight, tags }) => {
    const degree = weight < 0 ? "not " : weight < 1 ? "a little " : weight > 1 ? "very " : "";
    const meaning = degree + tags.map(({ name }) => name).join(", ");
    return [el("dt", {}, text), el("dd", {}, tags.length ? meaning : "not understood, so ignored")];
  });
  $("#understood").replaceChildren(...rows);
}
