// The picture: regions, points, boundaries, margins and support vectors. Each kind of mark is one
// path, however many rows there are, so that a drag has only a few elements to bring up to date.

import { html } from "../ui.js";
import { Axes } from "./frame.js";
import { circle, colourOf, markers } from "./marks.js";
import { FLAT, Surface } from "./surface.js";

const CROWDED = 250; // rings

export function Picture({ scene, frame }) {
  const { surface } = scene;
  const radius = markerRadius(frame, scene.points.length);
  return html`
    ${surface?.regions && !surface.edges && html`<${Surface} scene=${scene} frame=${frame} />`}
    <svg id="drawing" aria-hidden="true">
      <clipPath id="window"><rect ...${frame.box} /></clipPath>
      <g clip-path="url(#window)">
        ${regions(scene, frame)} ${tube(scene, frame)} ${rings(scene, frame, radius + 2.6)}
        ${points(scene, frame, radius)}
        ${linesOf(scene).map(
          ({ kind, polylines, colour }) =>
            html`<path class=${kind} color=${colour} d=${frame.path(polylines)} />`,
        )}
      </g>
      <${Axes} frame=${frame} />
    </svg>
  `;
}

/** Smaller as the plot gets more crowded. */
const markerRadius = ({ width, height }, count) =>
  Math.min(Math.max(0.15 * Math.sqrt((width * height) / count), 2), 5.5);

const regions = ({ surface }, frame) =>
  surface?.edges?.map(
    ({ label, outline }) =>
      html`<path class="region" d=${frame.path(outline)} opacity=${FLAT}
        fill=${colourOf(surface.classes.indexOf(label))} />`,
  );

/** With the label on y, a regression's prediction is the same all the way up a column of the grid. */
function tube(scene, frame) {
  const { task, surface, view, label } = scene;
  if (task !== "regress" || !surface || view.y.name !== label) return null;
  const { epsilon } = (scene.model ?? scene).params;
  const edge = (offset) => surface.xs.map((x, i) => [x, surface.values[0][i] + offset]);
  return html`<path class="tube" d=${frame.path([[...edge(epsilon), ...edge(-epsilon).reverse()]])} />`;
}

/** Held-out rows are hollow. Rows of no class are grey, unless no row has one. */
function points({ points, classes }, frame, radius) {
  const byClass = Map.groupBy(points, ({ label }) => classes.indexOf(label));
  return [...classes.keys(), -1].map((index) => {
    const colour = index < 0 && classes.length ? "grey" : colourOf(Math.max(index, 0));
    const path = (held) => {
      const members = (byClass.get(index) ?? []).filter((each) => isHeldOut(each) === held);
      const pixels = members.map(({ point }) => frame.toPixel(point));
      return markers(Math.max(index, 0), pixels, held ? radius - 0.9 : radius);
    };
    return html`<path class="points" d=${path(false)} fill=${colour} />
      <path class="points held-out" d=${path(true)} stroke=${colour} />`;
  });
}

/** Among many classes, those of the one separator that is shown alone, if one is. */
export function classesInView({ classes, separators }) {
  if (classes.length < 3 || separators.length !== 1) return null;
  return [separators[0].negative, separators[0].positive].filter((label) => label !== null);
}

export const isHeldOut = ({ split }) => split === "validation";

/** The drawn rows that are support vectors. */
export function ringed({ points, separators }) {
  const vectors = separators.flatMap((separator) => separator.support_vectors ?? []);
  const rows = new Set(vectors.map(({ row }) => row));
  return points.filter((each) => rows.has(each.row) && !isHeldOut(each));
}

function rings(scene, frame, radius) {
  const circles = ringed(scene).map(({ point }) => circle(frame.toPixel(point), radius));
  const kind = circles.length > CROWDED ? "support crowded" : "support";
  return html`<path class=${kind} d=${circles.join("")} />`;
}

/** Many separators run on through each other's regions, so the regions' edges stand for them. */
export function linesOf({ separators, surface, threshold, classes }) {
  if (surface?.edges) {
    return surface.edges.flatMap(({ margin, boundary }) => [
      { kind: "margin", polylines: margin },
      { kind: "boundary", polylines: boundary },
    ]);
  }
  return separators.flatMap((each) => {
    // A perceptron in training has no edges yet. Each class's own line has its colour.
    const colour = separators.length > 1 ? colourOf(classes.indexOf(each.positive)) : null;
    return [
      { kind: "margin", polylines: [...each.margin_negative, ...each.margin_positive] },
      { kind: "boundary", polylines: each.boundary, colour },
      ...(threshold?.score && each.decision ? [{ kind: "decision", polylines: each.decision }] : []),
    ];
  });
}
