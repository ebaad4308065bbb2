// Choosing the score above which a row gets the second class, by the errors that it trades.

import { count, number, percent, shorten } from "../format.js";
import { Problem } from "../problem.js";
import { state, update } from "../state.js";
import { html } from "../ui.js";
import { measured, rowsOf } from "./figures.js";
import { useRefit } from "./refit.js";
import { Facts } from "./report.js";

export function Threshold({ scene }) {
  if (!scene.threshold || !scene.metrics || scene.task !== "classify") return null;
  const set = measured(scene.metrics).find(({ roc }) => roc);
  return html`
    <section>
      <details id="threshold">
        <summary>Threshold</summary>
        ${set
          ? html`<${Trade} scene=${scene} set=${set} />`
          : html`<div>A threshold is chosen on held-out rows. Cross-validate the model first.</div>`}
      </details>
    </section>
  `;
}

/** The listed threshold that is nearest to a score, with its counts. */
function pointNear({ thresholds, true_positives, false_positives }, score) {
  const distances = thresholds.map((each) => Math.abs(each - score));
  const at = distances.indexOf(Math.min(...distances));
  return { at, score: thresholds[at], found: true_positives[at], alarms: false_positives[at] };
}

function Trade({ scene, set }) {
  const refit = useRefit(scene);
  const { thresholds } = set.roc;
  // The newest state, since a slider that followed the scene would jump back under the hand.
  const wanted = state.threshold?.score ?? scene.threshold.score;
  const isOwn = wanted === scene.threshold.score;
  const [[, ownAlarms], [ownMissed, ownFound]] = set.confusion_matrix;
  const { at, score, found, alarms } = {
    ...pointNear(set.roc, wanted),
    ...(isOwn && { score: wanted, found: ownFound, alarms: ownAlarms }),
  };
  const positives = ownMissed + ownFound;
  const positive = `“${shorten(String(scene.classes[1]), 16)}”`;
  const facts = [
    [`${positive} missed`, count(positives - found)],
    ["False alarms", count(alarms)],
    ["Recall", percent(found / positives)],
    ["Precision", found + alarms ? percent(found / (found + alarms)) : "none"],
  ];
  const last = thresholds.length - 1;
  const slide = ({ target }) => update({ threshold: { score: thresholds[last - target.value] } });
  const save = () => refit.run({ threshold: { score } });
  return html`
    <div class="stack">
      <div class="slider">
        <label for="threshold-score">Answer ${positive} above a score of</label>
        <span>${number(score, 3)}</span>
        <input
          id="threshold-score"
          type="range"
          max=${last}
          value=${last - at}
          aria-valuetext=${number(score, 3)}
          onInput=${slide}
        />
      </div>
      <${Facts} facts=${facts} />
      <small>
        On ${rowsOf(set)}.
        ${scene.model && !isOwn && ` The saved model keeps ${number(scene.threshold.score, 3)}.`}
      </small>
      <div class="buttons">
        ${refit.possible &&
        html`
          <button disabled=${refit.busy || (scene.model && isOwn)} onClick=${save}>
            Save with this threshold
          </button>
        `}
        <button disabled=${!state.threshold} onClick=${() => update({ threshold: null })}>
          Reset threshold
        </button>
      </div>
      <${Problem} error=${refit.error} />
    </div>
  `;
}
