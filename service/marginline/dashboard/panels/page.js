// The header: the theme, and the key.

import { key } from "../api.js";
import { html, useLayoutEffect, useRef, useState } from "../ui.js";

const root = document.documentElement;

root.dataset.theme = localStorage.getItem("marginline-theme") ?? "";

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = theme === system ? "" : theme;
  localStorage.setItem("marginline-theme", root.dataset.theme);
}

async function changeKey() {
  if (await key.ask("Give another key, or leave it empty to forget this one.")) location.reload();
}

export const PageLinks = () => html`
  <a href="docs">API</a>
  <button class="quiet" onClick=${changeKey}>Key</button>
  <button class="quiet" onClick=${switchTheme}>Theme</button>
  <${KeyDialog} />
`;

function KeyDialog() {
  const [reason, setReason] = useState("");
  const [dialog, input, question] = [useRef(), useRef(), useRef()];

  // Calls that are refused together wait on one question.
  useLayoutEffect(() => {
    key.ask = (why) => {
      if (question.current) return question.current.promise;
      question.current = Promise.withResolvers();
      setReason(why);
      dialog.current.returnValue = "";
      dialog.current.showModal();
      return question.current.promise;
    };
  }, []);

  function answer() {
    const isGiven = dialog.current.returnValue === "use";
    if (isGiven) key.set(input.current.value.trim());
    input.current.value = "";
    question.current.resolve(isGiven);
    question.current = null;
  }

  return html`<dialog id="key-dialog" ref=${dialog} aria-labelledby="key-title" onClose=${answer}>
    <form method="dialog" class="stack">
      <h2 id="key-title">API key</h2>
      <p id="key-reason" role="alert">${reason}</p>
      <label>Key <input id="key" ref=${input} type="password" pattern="[ -~]*" autocomplete="off" /></label>
      <small>It stays in this tab, and never goes into the address or a copied call.</small>
      <div class="buttons">
        <button class="primary" value="use">Use key</button>
        <button value="" formnovalidate>Cancel</button>
      </div>
    </form>
  </dialog>`;
}
