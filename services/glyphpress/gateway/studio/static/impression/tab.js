// The Impression tab: pages of candidates for some words, and a blend of any two.

import { $, $$, debounced, showWork } from "../common/dom.js";
import { Job } from "../common/job.js";
import { limits } from "../common/specs.js";
import { Builder } from "../type/builder.js";
import { Proof } from "../type/proof.js";
import { scriptOf } from "../type/samples.js";
import { shelf } from "../type/shelf.js";
import { Card, same, typefaceOf } from "./cards.js";
import { showUnderstanding } from "./words.js";

const PAGE = 6;
const panel = $("#impression");
const form = $("#words-form");
const { words, sample } = form.elements;
const proof = new Proof($(".proof", panel));
const builder = new Builder($(".builder", panel), "impression");
const [browsing, blending] = [new Job(), new Job()];
const cards = Array.from({ length: PAGE }, () => new Card(choose, mark));
const [from, between, to] = [new Card(choose), new Card(choose), new Card(choose)];
let shown; // the words of the page in view, and its first seed
let chosen;
let marked = [];

function reflect() {
  for (const card of [...cards, from, between, to]) card.reflect(chosen, marked);
}

function choose(candidate) {
  if (same(chosen, candidate)) return;
  chosen = candidate;
  const typeface = typefaceOf(candidate);
  const { sets, text } = scriptOf(sample.value + candidate.impression.words);
  const family = candidate.impression.words.match(/[\p{L}\p{N}]+/gu) ?? ["Impression"];
  builder.offer(typeface);
  builder.suggest(
    family
      .slice(0, 2)
      .map((word) => word[0].toUpperCase() + word.slice(1))
      .join(" "),
    ["latin", sets[0]],
  );
  proof.suggest(text);
  proof.show(typeface);
  shelf.put("impression", typeface);
  reflect();
}

function browse(typed, first) {
  browsing.run("Drawing candidates", async (signal) => {
    const candidate = (at) => ({ impression: { words: typed }, seed: first + at });
    const [leader, ...waiting] = cards;
    showUnderstanding(await leader.draw(sample.value.trim(), signal, candidate(0)));
    for (const [at, card] of waiting.entries()) card.hold(candidate(at + 1));
    shown = { typed, first };
    $("#earlier").ariaDisabled = !first;
    reflect();
    showWork(panel, true);
    if (!marked.length && chosen?.impression.words !== typed) choose(leader.candidate);
    const drawRest = async () => {
      while (waiting.length) await waiting.shift().draw(sample.value.trim(), signal);
    };
    await Promise.all([drawRest(), drawRest()]);
  });
}

/** A third mark takes the place of the second. */
function mark(candidate) {
  const others = marked.filter((one) => !same(one, candidate));
  marked = others.length < marked.length ? others : [...marked.slice(0, 1), candidate];
  chooseBlend();
  if (marked[1]) $("#blend").scrollIntoView({ block: "nearest" });
}

function blend() {
  const [one, other] = marked;
  const mixed = other && {
    impression: {
      words: one.impression.words,
      towards: other.impression.words,
      towardsSeed: other.seed,
      mix: $("#mix").value / 100,
    },
    seed: one.seed,
  };
  $("#blend").hidden = !one;
  $("#blend-hint").hidden = Boolean(other);
  $("#mix-field").hidden = !other;
  const due = [];
  for (const [card, candidate] of [
    [between, mixed],
    [from, one],
    [to, other],
  ]) {
    card.element.hidden = !candidate;
    if (candidate && !same(card.candidate, candidate)) card.hold(candidate);
    if (candidate && card.element.matches(".stale")) due.push(card);
  }
  blending.run("Blending", async (signal) => {
    for (const card of due) await card.draw(sample.value.trim(), signal);
  });
  reflect();
}

function chooseBlend() {
  blend();
  if (marked[1]) choose(between.candidate);
}

words.maxLength = limits.MAX_IMPRESSION;
sample.maxLength = limits.MAX_SAMPLE;
sample.placeholder = scriptOf("").word;
$("#cards").append(...cards.map((card) => card.element));
$("#blend-cards").append(from.element, between.element, to.element);
form.onsubmit = (event) => {
  event.preventDefault();
  const typed = words.value.trim();
  browse(typed, typed === shown?.typed ? shown.first : 0);
  for (const card of [from, between, to]) card.element.classList.add("stale");
  blend();
};
for (const idea of $$("#ideas button")) {
  idea.onclick = () => {
    words.value = idea.textContent;
    words.focus();
    form.requestSubmit();
  };
}
$("#earlier").onclick = () => browse(shown.typed, Math.max(shown.first - PAGE, 0));
$("#later").onclick = () => browse(shown.typed, shown.first + PAGE);
$("#unblend").onclick = () => {
  marked = [];
  blend();
  $("#later").focus();
};
const blendSoon = debounced(chooseBlend, 150);
$("#mix").oninput = () => {
  $("#mix-field output").value = `${$("#mix").value}%`;
  blendSoon();
};
$("#mix-field output").value = `${$("#mix").value}%`;
