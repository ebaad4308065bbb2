// The ROC curve of held-out rows, with a dot where the model's threshold puts it.

import { shorten } from "../format.js";
import { html } from "../ui.js";
import { rowsOf } from "./figures.js";

const WIDTH = 240;
const HEIGHT = 130;

export function Roc({ set, positive }) {
  const { true_positives: found, false_positives: alarms } = set.roc;
  const x = (rows) => (WIDTH * rows) / alarms.at(-1);
  const y = (rows) => HEIGHT * (1 - rows / found.at(-1));
  const points = found.map((rows, i) => `${x(alarms[i]).toFixed(1)},${y(rows).toFixed(1)}`);
  const [[, alarmsNow], [, foundNow]] = set.confusion_matrix;
  return html`
    <figure id="roc">
      <figcaption id="roc-title"><small>ROC curve on ${rowsOf(set)}</small></figcaption>
      <svg viewBox="-36 -8 ${WIDTH + 44} ${HEIGHT + 28}" role="img" aria-labelledby="roc-title">
        <rect width=${WIDTH} height=${HEIGHT} />
        <path class="chance" d="M0,${HEIGHT}L${WIDTH},0" />
        <polyline points=${points.join(" ")} />
        <circle cx=${x(alarmsNow)} cy=${y(foundNow)} r="4" />
        <text x="-6" y=${HEIGHT + 14}>0</text>
        <text x="-18" y="6">100%</text>
        <text x=${WIDTH - 10} y=${HEIGHT + 14}>100%</text>
        <text x=${WIDTH / 2} y=${HEIGHT + 14}>False alarms</text>
        <text transform="translate(-8 ${HEIGHT / 2 + 6}) rotate(-90)">
          “${shorten(String(positive), 10)}” found
        </text>
      </svg>
    </figure>
  `;
}
