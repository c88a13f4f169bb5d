// The three tabs. The address's fragment names the one in view.

import { $, $$, roving } from "./common/dom.js";
import "./font/tab.js";
import "./impression/tab.js";
import "./poster/tab.js";

const tabs = $$("[role=tab]");
const panelOf = (tab) => document.getElementById(tab.getAttribute("aria-controls"));

function show() {
  const chosen = tabs.find((tab) => location.hash === `#/${panelOf(tab).id}`) ?? tabs[0];
  for (const tab of tabs) {
    tab.ariaSelected = tab === chosen;
    tab.tabIndex = tab === chosen ? 0 : -1;
    panelOf(tab).hidden = tab !== chosen;
  }
  if (document.activeElement.closest("[hidden]")) chosen.focus();
  document.title = `${chosen.textContent} · Glyphpress studio`;
  scrollTo(0, 0);
  panelOf(chosen).dispatchEvent(new Event("shown"));
}

for (const tab of tabs) {
  tab.onclick = tab.onfocus = () => (location.hash = `/${panelOf(tab).id}`);
}
roving($("[role=tablist]"));
addEventListener("hashchange", show);
show();
