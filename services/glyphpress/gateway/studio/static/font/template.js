// Sheets to print and write on.

import { decoded } from "../common/bytes.js";
import { call } from "../common/calls.js";
import { $ } from "../common/dom.js";
import { download } from "../common/files.js";
import { Job } from "../common/job.js";
import { charsetLabel, charsets } from "../common/specs.js";

const job = new Job();
const { charset, paper } = $("#template").elements;

for (const name of Object.keys(charsets)) {
  charset.add(new Option(charsetLabel(name), name, false, name === "latin"));
}

$("#template").onsubmit = (event) => {
  event.preventDefault();
  job.run("Making the sheet", async (signal) => {
    const request = { charsets: [charset.value], paper: paper.value };
    const { pdf } = await call("GlyphService/CreateTemplate", request, signal);
    download(new Blob([decoded(pdf)]), `Sheet-${charset.value}.pdf`);
  });
};
