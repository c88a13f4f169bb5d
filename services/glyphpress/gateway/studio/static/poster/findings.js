// What the inspector and the renderer have against a poster, in words.

import { $, el } from "../common/dom.js";
import { sentence } from "../common/job.js";
import { inWords, nameOf } from "./press.js";

const CHANGES = {
  x: ["moved left", "moved right"],
  y: ["moved up", "moved down"],
  width: ["narrowed", "widened"],
  height: ["shortened", "heightened"],
};

export function showFindings({ layout, findings, warnings }) {
  const item = (className, words) => el("li", { className }, sentence(inWords(words, layout)));
  const surest = findings.filter((one) => one === findings.find((f) => f.element === one.element));
  const items = [
    ...surest.map(({ element, reason }) =>
      item("finding", reason.replace(/^it/, `elements[${element}]`)),
    ),
    ...warnings.map(({ message }) => item("warning", message)),
  ];
  if (!items.length) items.push(item("sound", "nothing looks wrong"));
  if (items.map((one) => one.textContent).join("") !== $("#findings").textContent) {
    $("#findings").replaceChildren(...items);
  }
  if (!findings.length && $("#repair").matches(":focus")) $("#undo").focus({ preventScroll: true });
  $("#repair").hidden = !findings.length;
}

export function describeRepair({ layout, changes }) {
  const told = changes.map(({ element, attribute, before, after }) => {
    const how = CHANGES[attribute][Number(after > before)];
    const by = Math.round(Math.abs(after - before));
    return sentence(`${nameOf(layout.elements[element])} was ${how} by ${by}\u00a0px`);
  });
  return told.join(" ") || "No better box was found. Locked boxes are never changed.";
}
