// What the API found when it looked the model over, each with a button for its fix.

import { Problem, inPageTerms } from "../problem.js";
import { html } from "../ui.js";
import { useRefit } from "./refit.js";

export function Diagnostics({ scene }) {
  const refit = useRefit(scene);
  if (!scene.diagnostics.length) return null;
  const entry = ({ code, detail, fix }) => html`
    <li class="notice" data-code=${code}>
      <p>${inPageTerms(detail)}</p>
      ${fix &&
      refit.possible &&
      html`
        <button disabled=${refit.busy} onClick=${() => refit.run(fix.fields, fix.route.slice(1))}>
          ${nameOf(fix)}
        </button>
      `}
    </li>
  `;
  return html`
    <section aria-labelledby="diagnostics-title">
      <h2 id="diagnostics-title">Worth knowing</h2>
      <ul id="diagnostics" class="stack">${scene.diagnostics.map(entry)}</ul>
      <${Problem} error=${refit.error} />
    </section>
  `;
}

// The first of these fields that a fix sets gives the button its name.
const NAMES = {
  exclude: "Leave out and train",
  include: "Include and train",
  folds: "Train with cross-validation",
  class_weight: "Train with balanced classes",
  kernel: "Try a curved boundary too",
};

function nameOf({ route, fields }) {
  const field = Object.keys(NAMES).find((name) => fields[name]);
  if (field) return NAMES[field];
  return route === "/svm/tune" ? "Search for better settings" : "Train with safer settings";
}
