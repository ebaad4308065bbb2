// The curl call for what is on the screen.

import { curl } from "../curl.js";
import { $ } from "../dom.js";
import { shorten } from "../format.js";
import { scene } from "../scene.js";

export function showCall({ call }) {
  $("curl").textContent = call ? shorten(curl(call), 600) : "";
  $("copy").disabled = !call;
  $("copy").textContent = "Copy curl";
}

$("copy").onclick = async () => {
  const command = curl(scene.call);
  try {
    await navigator.clipboard.writeText(command);
    $("copy").textContent = "Copied";
  } catch {
    // A page served over plain HTTP from another machine may not write to the clipboard.
    $("curl").textContent = command;
    getSelection().selectAllChildren($("curl"));
    $("copy").textContent = "Selected: copy it";
  }
};
