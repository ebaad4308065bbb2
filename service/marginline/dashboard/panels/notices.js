// Errors and warnings, in the API's words.

import { ApiError } from "../api.js";
import { $, html, setChildren } from "../dom.js";
import { watch } from "../state.js";

export function showNotices({ refusal, warnings }) {
  const message = refusal?.message ?? "";
  if ($("refusal").textContent !== message) $("refusal").textContent = message;
  // Those about the picture come last from the API, and matter most here.
  const ordered = [...new Set(warnings)].reverse();
  setChildren(
    $("warnings"),
    ordered.map((warning) => html("li", {}, warning)),
  );
}

// A refusal that no handler caught ends up here, so handlers need no try and catch of their own.
addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof ApiError)) return;
  event.preventDefault();
  $("toast").hidden = false;
  $("toast-text").textContent = event.reason.message;
});

const dismiss = () => ($("toast").hidden = true);
$("dismiss").onclick = dismiss;
watch(dismiss);
