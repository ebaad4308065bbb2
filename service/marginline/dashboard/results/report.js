// How good the fit is, on held-out rows wherever there are any.

import { count, shorten } from "../format.js";
import { Problem } from "../problem.js";
import { html } from "../ui.js";
import { certificate, geometry, headline, measured, quality, rowsOf } from "./figures.js";
import { useRefit } from "./refit.js";
import { Roc } from "./roc.js";

// A larger matrix could not be read, and would slow the page.
const MOST_CLASSES = 30;

export function Report({ scene }) {
  const { metrics, task, classes, state } = scene;
  if (!metrics) return null;
  const [first, ...others] = measured(metrics);
  const headlines = others.map((set) => headline(task, set));
  return html`
    <section id="report" aria-labelledby="report-title">
      <h2 id="report-title">${state.epoch === null ? "Fit" : "Fit at the last epoch"}</h2>
      <div id="facts" class="stack">
        ${first && html`<${Facts} class="quality" facts=${quality(task, first)} />`}
        ${first && html`<${Caveat} scene=${scene} set=${first} />`}
        ${first?.confusion_matrix &&
        classes.length <= MOST_CLASSES &&
        html`<${Confusion} set=${first} classes=${classes} />`}
        ${first?.roc && html`<${Roc} set=${first} positive=${classes[1]} />`}
        <${Facts} facts=${[...headlines, ...geometry(scene), ...certificate(scene)]} />
      </div>
    </section>
  `;
}

export const Facts = ({ facts, ...attributes }) => html`
  <dl ...${attributes}>
    ${facts.map(
      ([name, value]) => html`
        <dt>${name}</dt>
        <dd>${value}</dd>
      `,
    )}
  </dl>
`;

function Caveat({ scene, set }) {
  const refit = useRefit(scene);
  if (set.heldOut) {
    const lucky = scene.model?.tuning && scene.metrics.cross_validation;
    return html`
      <small>
        Measured on ${rowsOf(set)}, each scored by a model that had not seen it.
        ${lucky && " The settings were chosen on them, so expect a little less."}
      </small>
    `;
  }
  return html`
    <div class="aside">
      <small>No rows were held out, so new rows may do worse.</small>
      ${refit.possible &&
      scene.task !== "novelty" &&
      html`
        <button disabled=${refit.busy} onClick=${() => refit.run({ folds: 5 })}>
          Cross-validate
        </button>
      `}
    </div>
    <${Problem} error=${refit.error} />
  `;
}

function Confusion({ set, classes }) {
  const heading = (scope, label) =>
    html`<th scope=${scope} title=${String(label)}>${shorten(String(label), 12)}</th>`;
  function row(counts, actual) {
    const total = counts.reduce((sum, rows) => sum + rows, 0);
    const cell = (rows, predicted) => html`
      <td
        class=${actual === predicted ? "right" : "wrong"}
        style=${{ "--share": String(rows && 0.15 + (0.85 * rows) / total) }}
      >
        ${count(rows)}
      </td>
    `;
    return html`<tr>${heading("row", classes[actual])}${counts.map(cell)}</tr>`;
  }
  return html`
    <div id="confusion" class="scroll" tabindex="0" role="group" aria-label="Confusion matrix">
      <table>
        <caption>${rowsOf(set)}: true ↓, predicted →</caption>
        <thead>
          <tr><td></td>${classes.map((label) => heading("col", label))}</tr>
        </thead>
        <tbody>${set.confusion_matrix.map(row)}</tbody>
      </table>
    </div>
  `;
}
