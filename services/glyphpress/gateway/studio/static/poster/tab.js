// The Poster tab: it keeps a board for each size, and shows the one in view.

import { $, button, el, refill, roving, showWork } from "../common/dom.js";
import { download } from "../common/files.js";
import { Job } from "../common/job.js";
import { Board } from "./board.js";
import { onEdit, showBoxes } from "./boxes.js";
import { onChange, read } from "./brief.js";
import { describeRepair, showFindings } from "./findings.js";
import { Press, repair } from "./press.js";

const SETTLE = 200; // milliseconds without an edit before the poster is drawn again
const panel = $("#poster");
const [drawing, exporting] = [new Job(), new Job()];
let brief = {};
let press;
let boards = [];
let board;

function show() {
  const draft = board.chosen;
  const chip = (one) =>
    button({ ariaPressed: one === board, onclick: updating(() => (board = one)) }, one.size.name);
  refill($("#boards"), boards.map(chip));
  $("#export").elements.all.hidden = boards.length < 2;
  $(".table", panel).inert = board.isDue;
  if (!draft?.url) return;
  showWork(panel, true);
  const thumbnail = (one, at) => {
    const properties = { ariaLabel: `Candidate ${at + 1}`, ariaPressed: one === draft };
    properties.onclick = updating(() => (board.chosen = one));
    return one.url ? [button(properties, el("img", { src: one.url, alt: "" }))] : [];
  };
  refill($("#layouts"), board.drafts.flatMap(thumbnail));
  $("#canvas").style.setProperty("--shape", draft.layout.width / draft.layout.height);
  $(".table", panel).classList.toggle("wide", draft.layout.width > 1.4 * draft.layout.height);
  $("#canvas img").src = draft.url;
  $("#undo").ariaDisabled = !draft.history.length;
  showBoxes(
    draft.layout,
    draft.findings.map(({ element }) => element),
  );
  if (draft.isDrawn(press)) showFindings(draft);
}

/** Bring the board in view up to date, the chosen candidate first. */
function update() {
  $("#repaired").textContent = "";
  show();
  drawing.run(board.isDue ? "Laying out" : "Setting the poster", async (signal) => {
    await new Promise((resolve) => setTimeout(resolve, SETTLE));
    signal.throwIfAborted();
    await board.layOut(press, signal);
    for (const draft of [board.chosen, ...board.drafts]) {
      await draft.draw(press, signal);
      show();
    }
  });
}

const updating = (change) => (value) => {
  change(value);
  update();
};

function takeBrief() {
  if (panel.hidden) return;
  const [old, now] = [brief, (brief = read())];
  const differs = (name) => JSON.stringify(old[name]) !== JSON.stringify(now[name]);
  const replaced = (name) => old[name] !== now[name];
  const reworded = differs("elements") || replaced("typeface") || replaced("logo");
  if (reworded || differs("colors") || replaced("photo")) {
    exporting.cancel();
    press = new Press(now);
  }
  const kept = replaced("photo") ? [] : boards.filter(({ size }) => now.sizes.includes(size));
  for (const one of boards) if (!kept.includes(one)) one.discard();
  boards = now.sizes.map((size) => kept.find((one) => one.size === size) ?? new Board(size));
  const added = boards.find(({ size }) => old.sizes && !old.sizes.includes(size));
  board = added ?? boards.find(({ size }) => size === board?.size) ?? boards[0];
  if (now.photo && now.elements.length) {
    if (reworded) for (const one of boards) one.reword(now.elements);
    update();
  } else {
    drawing.cancel();
    showWork(panel, false);
  }
}

async function save(one, format, signal) {
  await one.layOut(press, signal);
  const { layout } = one.chosen;
  const { file } =
    format === "json"
      ? { file: new Blob([JSON.stringify(layout, null, 1)]) }
      : await press.render(layout, format, signal);
  download(file, `poster-${layout.width}x${layout.height}.${format.replace("jpeg", "jpg")}`);
}

roving($("#boards"));
roving($("#layouts"));
onChange(takeBrief);
panel.addEventListener("shown", takeBrief);
onEdit(updating((layout) => board.chosen.edit(layout)));
$("#undo").onclick = updating(() => board.chosen?.undo());
$("#again").onclick = updating(() => board.again());
$("#repair").onclick = () =>
  drawing.run("Repairing", async (signal) => {
    const draft = board.chosen;
    const reply = await repair(draft.layout, signal);
    if (reply.changes.length) draft.edit(reply.layout);
    update();
    $("#repaired").textContent = describeRepair(reply);
  });
$("#export").onsubmit = (event) => {
  event.preventDefault();
  const { format, all } = event.target.elements;
  const wanted = event.submitter === all ? boards : [board];
  exporting.run("Exporting", async (signal) => {
    for (const one of wanted) await save(one, format.value, signal);
  });
};
