// The legend names only what is in the picture, and says what the picture leaves out.

import { count, number, shorten } from "../format.js";
import { html } from "../ui.js";
import { ClassSwatch, Swatch, circle, rgbOf } from "./marks.js";
import { classesInView, isHeldOut, linesOf, ringed } from "./plot.js";
import { opacityAt, shadingOf } from "./surface.js";

const LINE_NAMES = {
  regress: { boundary: "fit", margin: "tube" },
  novelty: { boundary: "frontier" },
};

export function Legend({ scene }) {
  const { task, classes, points } = scene;
  const label = task === "novelty" ? "verdict" : scene.label;
  const names = { boundary: "boundary", margin: "margins", decision: "threshold", ...LINE_NAMES[task] };
  const drawn = linesOf(scene).filter(({ polylines }) => polylines.length);
  const shading = shadingOf(scene);
  const key = (kind, d, text) => html`<li><${Swatch} class=${kind} d=${d} />${text}</li>`;
  return html`<figcaption>
    <ul id="legend" class="legend">
      ${classes.length > 0 && html`<li class="label">${shorten(label ?? "", 40)}:</li>`}
      ${classes.map(
        (name, i) => html`<li><${ClassSwatch} index=${i} />${shorten(String(name), 40)}</li>`,
      )}
      ${points.some(isHeldOut) && key("points held-out", circle([0, 0], 4), "held out")}
      ${Object.entries(names)
        .filter(([kind]) => drawn.some((line) => line.kind === kind))
        .map(([kind, name]) => key(kind, "M-9,0H9", name))}
      ${ringed(scene).length > 0 && key("support", circle([0, 0], 5.5), "support vectors")}
      ${shading && html`<${ColourBar} ...${shading} />`}
    </ul>
    <${SampleNote} scene=${scene} />
  </figcaption>`;
}

function SampleNote({ scene }) {
  const { points, total, state, view } = scene;
  const added = points.filter(({ beyondSample }) => beyondSample).length;
  const sampled = points.length - added;
  if (!sampled || !(sampled < total)) return null;
  const some = `${count(sampled)} of the ${count(total)} rows`;
  const isOfPair = classesInView(scene)?.length === 2;
  const which = isOfPair ? `${some}, from these two classes` : `a sample of ${some}`;
  const kinds = state.edits ? "support vectors or your own" : "support vectors";
  const more = added ? `, and ${count(added)} more that are ${kinds}` : "";
  const isUnseen = ([row, cells]) => cells && !points.some((each) => each.row === Number(row));
  const hidesOwn = view.plane !== "features" && Object.entries(state.edits ?? {}).some(isUnseen);
  return html`<p id="sample">
    The points are ${which}${more}.
    ${hidesOwn && " Some of your own are not among them: the plane of the features shows those."}
  </p>`;
}

function ColourBar({ measure, low, middle, high }) {
  const turn = `${(100 * (middle - low)) / (high - low)}%`;
  const shade = (index, distance) => `rgba(${rgbOf(index)},${opacityAt(distance)})`;
  const stops = [shade(0, 1), `${shade(0, 0)} ${turn}`, `${shade(1, 0)} ${turn}`, shade(1, 1)];
  const background = `linear-gradient(to right, ${stops})`;
  return html`<li>
    ${measure} ${number(low)}<span class="colour-bar" style=${{ background }}></span>${number(high)}
  </li>`;
}
