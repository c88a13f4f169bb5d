// Making and finding elements. Text only ever enters the page as text nodes.

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

export function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const button = (properties, ...children) =>
  el("button", { type: "button", ...properties }, ...children);

export const remover = (what, onclick) =>
  button({ className: "remove", ariaLabel: `Remove ${what}`, onclick }, "×");

/** Show a tab's work, or else its welcome. */
export function showWork(panel, working) {
  $(".welcome", panel).hidden = working;
  for (const part of $$(".work, .finish", panel)) part.hidden = !working;
}

export const ARROWS = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

/** Make a group of buttons one stop for Tab, with arrow keys inside it. */
export function roving(group) {
  group.addEventListener("focusin", ({ target }) => {
    for (const item of group.children) item.tabIndex = item === target ? 0 : -1;
  });
  group.addEventListener("keydown", (event) => {
    const items = [...group.children];
    const [across, down] = ARROWS[event.key] ?? [0, 0];
    const row = items.filter((item) => item.offsetTop === items[0].offsetTop).length;
    const index = { Home: 0, End: items.length - 1 }[event.key];
    if (event.altKey || (index === undefined && !across && !down)) return;
    event.preventDefault();
    items[index ?? items.indexOf(event.target) + across + down * row]?.focus();
  });
  return group;
}

/** Replace a roving group's buttons, and keep the keyboard's place among them. */
export function refill(group, items) {
  const focused = group.contains(document.activeElement);
  const place = [...group.children].findIndex((item) => item.tabIndex === 0);
  const stop = items[Math.max(Math.min(place, items.length - 1), 0)];
  for (const item of items) item.tabIndex = item === stop ? 0 : -1;
  group.replaceChildren(...items);
  if (focused) stop?.focus({ preventScroll: true });
}

export function debounced(action, milliseconds) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, milliseconds);
  };
}

/** Show a field's problem beside it. */
export function complain(field, words) {
  field.setCustomValidity(words);
  field.reportValidity();
  field.setCustomValidity("");
}
