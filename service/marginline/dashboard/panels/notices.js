// Errors and warnings, in the API's words.

import { ApiError } from "../api.js";
import { $, html, setChildren } from "../dom.js";
import { watch } from "../state.js";

export function showNotices({ refusal, warnings }) {
  const message = refusal?.message ?? "";
  if ($("refusal").textContent !== message) $("refusal").textContent = message;
  const items = [...new Set(warnings)].map((warning) => html("li", { class: "notice" }, warning));
  setChildren($("warnings"), items);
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
