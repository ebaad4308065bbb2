// A perceptron's error, epoch by epoch.

import { number } from "../format.js";
import { html } from "../ui.js";
import { Axes, Frame } from "./frame.js";
import { Swatch } from "./marks.js";

const MOST_VERTICES = 600;

/** Curves of [epoch, error] pairs as far as `epoch`, on axes that have room for all of them. */
export function Curves({ curves, epoch, lastEpoch }) {
  const worst = Object.values(curves)
    .flat()
    .reduce((top, [, error]) => Math.max(top, error), 0);
  const x = { name: "epoch", min: 0, max: Math.max(lastEpoch, 1), leastStep: 1 };
  const y = { name: "", min: 0, max: 1.1 * worst || 1 };
  const frame = new Frame({ x, y }, { width: 300, height: 170 });
  const shown = Object.entries(curves)
    .filter(([, curve]) => curve.length)
    .map(([name, curve]) => [name, curve.filter(([at]) => at <= epoch)]);
  const line = ([name, curve]) =>
    html`<g class="curve ${name}"><path d=${curve.length ? frame.path([thinned(curve)]) : ""} /></g>`;
  const key = ([name, curve]) =>
    html`<li class="curve ${name}">
      <${Swatch} d="M-9,0H9" />${name} ${curve.length > 0 && number(curve.at(-1)[1], 3)}
    </li>`;
  return html`<figure id="curves">
    <svg viewBox="0 0 300 170" role="img" aria-label="Training and validation error by epoch">
      <${Axes} frame=${frame} />${shown.map(line)}
    </svg>
    <figcaption><ul class="legend">${shown.map(key)}</ul></figcaption>
  </figure>`;
}

function thinned(curve) {
  const stride = Math.ceil(curve.length / MOST_VERTICES);
  return curve.filter((_, i) => i % stride === 0 || i === curve.length - 1);
}
