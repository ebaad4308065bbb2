// The header: the theme, and the key.

import { key } from "../api.js";
import { $ } from "../dom.js";

const root = document.documentElement;

root.dataset.theme = localStorage.getItem("marginline-theme") ?? "";

$("theme").onclick = () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = theme === system ? "" : theme;
  localStorage.setItem("marginline-theme", root.dataset.theme);
};

let question = null;

/** Calls that are refused together wait on one question. */
key.ask = (reason) => {
  question ??= new Promise((resolve) => {
    const dialog = $("key-dialog");
    $("key-reason").textContent = reason;
    dialog.returnValue = "";
    dialog.onclose = () => {
      const given = dialog.returnValue === "use";
      if (given) key.set($("key").value.trim());
      $("key").value = "";
      question = null;
      resolve(given);
    };
    dialog.showModal();
  });
  return question;
};

$("change-key").onclick = async () => {
  if (await key.ask("Give another key, or leave it empty to forget this one.")) location.reload();
};
