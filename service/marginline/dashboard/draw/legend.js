// The legend names only what is in the picture.

import { $, html, setChildren, svg } from "../dom.js";
import { number, shorten } from "../format.js";
import { circle, classSwatch, rgbOf, swatch } from "./marks.js";
import { SHADED_RANGE, opacityAt } from "./surface.js";

export function showLegend({ label, classes, separators, points, surface, model, state }) {
  const has = (part) => separators.some((separator) => separator[part]?.length);
  const key = (kind, d, text) => html("li", {}, swatch(svg("path", { class: kind, d })), text);
  const entries = [
    classes.length && html("li", { class: "label" }, `${shorten(label ?? "", 40)}:`),
    ...classes.map((name, i) => html("li", {}, classSwatch(i), shorten(String(name), 40))),
    points.some(({ split }) => split === "validation") &&
      key("points held-out", circle([0, 0], 4), "held out"),
    has("boundary") && key("boundary", "M-9,0H9", "boundary"),
    (has("margin_negative") || has("margin_positive")) && key("margin", "M-8,0H9", "margins"),
    has("support_vectors") && key("support", circle([0, 0], 5.5), "support vectors"),
    surface && classes.length === 2 && colourBar(model?.kind ?? state.learner),
  ];
  setChildren($("legend"), entries.filter(Boolean));
}

function colourBar(learner) {
  const [low, high] = SHADED_RANGE[learner];
  const shade = (index, distance) => `rgba(${rgbOf(index)},${opacityAt(distance)})`;
  const bar = html("span", { class: "colour-bar" });
  bar.style.background = `linear-gradient(to right, ${shade(0, 1)}, ${shade(0, 0)} 50%, ${shade(1, 0)} 50%, ${shade(1, 1)})`;
  const measure = learner === "svm" ? "score" : "output";
  return html("li", {}, `${measure} ${number(low)}`, bar, number(high));
}
