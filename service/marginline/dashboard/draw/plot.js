// The picture: surface, points, boundaries, margins and support vectors.

import { $, reveal, svg } from "../dom.js";
import { Frame } from "./frame.js";
import { showLegend } from "./legend.js";
import { circle, colourOf, marker } from "./marks.js";
import { regionPath, shadingOf, showSurface } from "./surface.js";

// Every pair of five classes. More lines than that would hide the data.
export const MOST_SEPARATORS = 10;

/** The frame on the screen, or null while there is nothing to show. */
export let frame = null;

let shown;

export function showPlot(scene) {
  shown = scene;
  const { view, surface, threshold } = scene;
  const separators = scene.separators.length > MOST_SEPARATORS ? [] : scene.separators;
  reveal({ drawable: view });
  const { clientWidth: width, clientHeight: height } = $("plot");
  frame = view && new Frame(view, { width, height });

  showLegend({ ...scene, separators });
  showSurface(surface, frame, shadingOf(scene));
  if (!frame) return $("drawing").replaceChildren();
  const radius = markerRadius(scene.points.length);
  $("drawing").replaceChildren(
    svg("clipPath", { id: "window" }, svg("rect", frame.box)),
    svg(
      "g",
      { "clip-path": "url(#window)" },
      rings(scene.points, separators, radius + 2.6),
      ...points(scene, radius),
      ...separators.map((each, i) => lines(each, separators.length > 1 && surface, `region-${i}`)),
      ...(threshold?.score ? separators.map(decisionLine) : []),
    ),
    frame.axes(),
  );
}

/** Smaller as the plot gets more crowded. */
const markerRadius = (count) =>
  Math.min(Math.max(0.15 * Math.sqrt((frame.width * frame.height) / count), 2), 5.5);

/** One path for each class, however many rows there are. Validation rows are hollow. */
function points({ points, classes }, radius) {
  const byClass = classes.map((label) => points.filter((each) => each.label === label));
  return (classes.length ? byClass : [points]).flatMap((members, index) => {
    const markers = (held) =>
      members
        .filter(({ split }) => (split === "validation") === held)
        .map(({ point }) => marker(index, frame.toPixel(point), held ? radius - 0.9 : radius))
        .join("");
    return [
      svg("path", { class: "points", d: markers(false), fill: colourOf(index) }),
      svg("path", { class: "points held-out", d: markers(true), stroke: colourOf(index) }),
    ];
  });
}

/** Of a large dataset only a sample is drawn, and a ring around nothing would mislead. */
function rings(points, separators, radius) {
  const vectors = separators.flatMap((separator) => separator.support_vectors ?? []);
  const rows = new Set(vectors.map(({ row }) => row));
  const circles = points
    .filter(({ row, split }) => rows.has(row) && split === "train")
    .map(({ point }) => circle(frame.toPixel(point), radius));
  const crowded = circles.length > 250 ? "crowded" : "";
  return svg("path", { class: `support ${crowded}`, d: circles.join("") });
}

const decisionLine = ({ decision }) => svg("path", { class: "decision", d: frame.path(decision) });

/** Among several separators, each is drawn only where one of its own classes wins. */
function lines(separator, surface, id) {
  const { negative, positive, boundary, margin_negative, margin_positive } = separator;
  const group = svg(
    "g",
    {},
    svg("path", { class: "margin", d: frame.path([...margin_negative, ...margin_positive]) }),
    svg("path", { class: "boundary", d: frame.path(boundary) }),
  );
  if (surface && negative === null) {
    group.setAttribute("color", colourOf(surface.classes.indexOf(positive)));
  } else if (surface) {
    const region = svg("path", { d: regionPath(surface, [negative, positive], frame) });
    group.append(svg("clipPath", { id }, region));
    group.setAttribute("clip-path", `url(#${id})`);
  }
  return group;
}

new ResizeObserver(() => shown && showPlot(shown)).observe($("plot"));
