// A perceptron's error, epoch by epoch.

import { $, reveal, svg } from "../dom.js";
import { number } from "../format.js";
import { Frame } from "./frame.js";

const MOST_VERTICES = 600;

/** Errors as [epoch, error] pairs, from the lists of /history. */
export function curvesOf(history) {
  const numbered = (errors) => (errors ?? []).map((error, i) => [i + 1, error]);
  return {
    training: numbered(history.train_error),
    validation: numbered(history.validation_error),
  };
}

/** Draw the curves as far as `epoch`, on axes that have room for all of them. */
export function showCurves(curves, epoch, lastEpoch) {
  reveal({ curves });
  if (!curves) return;
  const worst = Object.values(curves)
    .flat()
    .reduce((top, [, error]) => Math.max(top, error), 0);
  const x = { name: "epoch", min: 0, max: Math.max(lastEpoch, 1), leastStep: 1 };
  const y = { name: "", min: 0, max: 1.1 * worst || 1 };
  const frame = new Frame({ x, y }, { width: 300, height: 170 });
  const drawn = Object.entries(curves)
    .filter(([, curve]) => curve.length)
    .map(([name, curve], i) =>
      series(
        frame,
        name,
        curve.filter(([at]) => at <= epoch),
        i,
      ),
    );
  $("curves").replaceChildren(frame.axes(), ...drawn);
}

function series(frame, name, curve, position) {
  const stride = Math.ceil(curve.length / MOST_VERTICES);
  const thinned = curve.filter((_, i) => i % stride === 0 || i === curve.length - 1);
  const y = frame.top + 15 * (position + 1);
  const caption = curve.length ? `${name} ${number(curve.at(-1)[1], 3)}` : name;
  return svg(
    "g",
    { class: `curve ${name}` },
    svg("path", { d: curve.length ? frame.path([thinned]) : "" }),
    svg("path", { d: `M${frame.right - 24},${y - 4}h17` }),
    svg("text", { x: frame.right - 29, y }, caption),
  );
}
