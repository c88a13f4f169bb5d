// A layout's boxes over its picture: dragged, nudged, typed in and locked.

import { $, ARROWS, button, el } from "../common/dom.js";
import { nameOf } from "./press.js";

const AXES = [
  ["left", "width"],
  ["top", "height"],
];
const SMALLEST = 8; // pixels of the poster
const SNAP = 5; // pixels of the screen
const root = $("#boxes");
const form = $("#box-fields form");
const fields = form.elements;
let layout;
let selected = 0;
let edited;

/** `listener` gets each new layout. */
export function onEdit(listener) {
  edited = listener;
}

function within(box) {
  const kept = {};
  for (const [start, size] of AXES) {
    kept[size] = Math.min(Math.max(Math.round(box[size]), SMALLEST), layout[size]);
    kept[start] = Math.min(Math.max(Math.round(box[start]), 0), layout[size] - kept[size]);
  }
  return kept;
}

function change(changes) {
  const old = layout.elements[selected];
  const element = { ...old, ...changes };
  const resized = AXES.some(([, size]) => Math.abs(element.box[size] - old.box[size]) >= 1);
  if (resized) element.fontSize = 0; // as large as fits
  edited({ ...layout, elements: layout.elements.with(selected, element) });
}

function place(node, box) {
  for (const [start, size] of AXES) {
    node.style[start] = `${(100 * box[start]) / layout[size]}%`;
    node.style[size] = `${(100 * box[size]) / layout[size]}%`;
  }
}

/** The step, within `reach`, that lines a box up with another or with the middle of the poster. */
function snap(box, [start, size], reach) {
  const lines = (one) => [0, 0.5, 1].map((share) => one[start] + share * one[size]);
  const steps = layout.elements
    .filter((_, at) => at !== selected)
    .flatMap((other) => lines(other.box).map((line, at) => line - lines(box)[at]));
  steps.push(layout[size] / 2 - lines(box)[1]);
  const [nearest] = steps.sort((one, other) => Math.abs(one) - Math.abs(other));
  return Math.abs(nearest) < reach ? nearest : 0;
}

function drag(node, down) {
  const { box: from, locked } = layout.elements[selected];
  if (locked || down.button) return;
  const scale = layout.width / root.clientWidth;
  const resizing = down.target !== node;
  let box;
  node.setPointerCapture(down.pointerId);
  node.onpointermove = ({ clientX, clientY }) => {
    const moved = [clientX - down.clientX, clientY - down.clientY];
    if (!box && Math.hypot(...moved) < 3) return;
    box = { ...from };
    AXES.forEach(([start, size], axis) => {
      if (resizing)
        box[size] = Math.min(from[size] + moved[axis] * scale, layout[size] - from[start]);
      else box[start] += moved[axis] * scale;
      if (!resizing) box[start] += snap(box, [start, size], SNAP * scale);
    });
    node.classList.add("dragged");
    place(node, (box = within(box)));
  };
  node.onlostpointercapture = () => {
    node.onpointermove = node.onlostpointercapture = null;
    node.classList.remove("dragged");
    if (box) change({ box });
  };
}

function press(event) {
  const { box, locked } = layout.elements[selected];
  const [across, down] = ARROWS[event.key] ?? [];
  const step = event.shiftKey ? 1 : 10;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key.toLowerCase() === "l") change({ locked: !locked });
  else if (across === undefined) return;
  else if (!locked) {
    change({ box: within({ ...box, left: box.left + across * step, top: box.top + down * step }) });
  }
  event.preventDefault();
}

export function select(index) {
  selected = index;
  [...root.children].forEach((node, at) => node.classList.toggle("selected", at === index));
  const element = layout.elements[index];
  $("#box-name").textContent = nameOf(element).replace(/^t/, "T");
  for (const name of AXES.flat()) fields[name].value = Math.round(element.box[name]);
  $("fieldset", form).disabled = fields.locked.checked = element.locked;
  fields.align.value = element.align || "left";
  fields.align.disabled = !element.text;
}

function newBox(index) {
  const node = button({ onkeydown: press, onfocus: () => select(index) }, el("i"));
  node.setAttribute("aria-describedby", "box-help");
  node.onpointerdown = (event) => {
    select(index);
    drag(node, event);
  };
  return node;
}

const area = ({ box }) => box.width * box.height;

/** `suspects` are the positions of the elements to mark. Small boxes lie on large ones. */
export function showBoxes(shown, suspects) {
  layout = shown;
  while (root.children.length > layout.elements.length) root.lastChild.remove();
  layout.elements.forEach((element, at) => {
    const node = root.children[at] ?? root.appendChild(newBox(at));
    node.ariaLabel = `Box of ${nameOf(element)}${element.locked ? ", locked" : ""}`;
    node.classList.toggle("locked", element.locked);
    node.classList.toggle("suspect", suspects.includes(at));
    node.style.zIndex = layout.elements.filter((other) => area(other) > area(element)).length;
    if (!node.matches(".dragged")) place(node, element.box);
  });
  if (!document.activeElement.matches("#box-fields [type=number]")) {
    select(Math.min(selected, layout.elements.length - 1));
  }
}

form.onsubmit = (event) => event.preventDefault();
form.onchange = ({ target }) => {
  const { box } = layout.elements[selected];
  if (target === fields.locked) change({ locked: target.checked });
  else if (target === fields.align) change({ align: target.value });
  else if (target.value) change({ box: within({ ...box, [target.name]: target.valueAsNumber }) });
  select(selected);
};
