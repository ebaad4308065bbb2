// The legend names only what is in the picture.

import { $, html, setChildren, svg } from "../dom.js";
import { number, shorten } from "../format.js";
import { circle, classSwatch, rgbOf, swatch } from "./marks.js";
import { opacityAt, shadingOf } from "./surface.js";

export function showLegend(scene) {
  const { task, classes, separators, points, surface, threshold } = scene;
  const label = task === "novelty" ? "verdict" : scene.label;
  const [line, edges] = task === "regress" ? ["fit", "tube"] : ["boundary", "margins"];
  const has = (part) => separators.some((separator) => separator[part]?.length);
  const key = (kind, d, text) => html("li", {}, swatch(svg("path", { class: kind, d })), text);
  const entries = [
    classes.length && html("li", { class: "label" }, `${shorten(label ?? "", 40)}:`),
    ...classes.map((name, i) => html("li", {}, classSwatch(i), shorten(String(name), 40))),
    points.some(({ split }) => split === "validation") &&
      key("points held-out", circle([0, 0], 4), "held out"),
    has("boundary") && key("boundary", "M-9,0H9", line),
    (has("margin_negative") || has("margin_positive")) && key("margin", "M-8,0H9", edges),
    threshold?.score && has("decision") && key("decision", "M-9,0H9", "decision"),
    has("support_vectors") && key("support", circle([0, 0], 5.5), "support vectors"),
    surface && classes.length === 2 && colourBar(shadingOf(scene)),
  ];
  setChildren($("legend"), entries.filter(Boolean));
}

function colourBar({ measure, low, middle, high }) {
  const turn = `${(100 * (middle - low)) / (high - low)}%`;
  const shade = (index, distance) => `rgba(${rgbOf(index)},${opacityAt(distance)})`;
  const bar = html("span", { class: "colour-bar" });
  bar.style.background = `linear-gradient(to right, ${shade(0, 1)}, ${shade(0, 0)} ${turn}, ${shade(1, 0)} ${turn}, ${shade(1, 1)})`;
  return html("li", {}, `${measure} ${number(low)}`, bar, number(high));
}
