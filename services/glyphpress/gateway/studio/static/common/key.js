// The caller's key. It is kept until the browser's tab is closed.

import { $ } from "./dom.js";

const dialog = $("#key");
const form = $("form", dialog);
let asking;

form.elements.close.onclick = () => dialog.close();

export const currentKey = () => sessionStorage.getItem("key");

/** Whether a key was given. Calls that are refused together share one question. */
export function askForKey() {
  asking ??= new Promise((resolve) => {
    $("#key-note").textContent = currentKey()
      ? "That key was not accepted."
      : "Whoever runs the server can give you one. It is kept until you close this tab.";
    dialog.returnValue = "";
    dialog.onclose = () => {
      const given = dialog.returnValue === "given";
      if (given) sessionStorage.setItem("key", form.elements.key.value.trim());
      form.reset();
      asking = undefined;
      resolve(given);
    };
    dialog.showModal();
  });
  return asking;
}
