// The view: which plane, which lines, and how much of them.

import { $, html, reveal, setChildren, setOptions } from "../dom.js";
import { count, learnerName, number } from "../format.js";
import { AT_THE_MEAN } from "../predict.js";
import { axesOf, boundsOf } from "../requests.js";
import { scene } from "../scene.js";
import { DEFAULT_VIEW, state, update } from "../state.js";
import { MOST_LISTED_COLUMNS } from "./data.js";

// These show every row truly, for one separator at a time.
const WHOLE_PLANES = ["normal", "score"];

export function showView(scene) {
  const { view, features, classes } = scene;
  const axes = numericFeatures(scene);
  const isRegression = scene.task === "regress";
  reveal({
    planes: view && features.length > 1 && (classes.length > 1 || isRegression),
    straight: isLinear(scene) && !isRegression,
    axes: view?.plane === "features" && axes.length > (isRegression ? 1 : 2),
    "y-axis": view?.plane === "features" && axes.length > 2 && !isRegression,
    "many-classes": classes.length > 2 && scene.metrics,
    held: view && !view.exact,
  });
  showHeading(scene);
  const chosen = Object.keys(DEFAULT_VIEW).some((name) => state[name] !== null);
  $("reset-view").hidden = !(scene.refusal && chosen);
  if (!view) return;
  $("slice-name").textContent = features.length > 2 ? "Slice" : "Features";
  $("slice").checked = view.plane === "features";
  for (const plane of WHOLE_PLANES) $(plane).checked = view.plane === plane;
  for (const axis of ["x", "y"])
    setOptions(
      $(axis),
      axes.map((name) => [name]),
      view[axis].name,
    );
  const choices = lineChoices(scene).map((pair) => [JSON.stringify(pair), pair.join(" against ")]);
  setOptions($("between"), [["null", "All classes"], ...choices], JSON.stringify(state.between));
  showHeld(view.fixed);
}

function showHeading({ model, dataset, records, features, classes, metrics, state }) {
  const learner = learnerName(model?.kind ?? state.learner, model?.params.kernel ?? state.kernel);
  const rows = model
    ? (metrics.train?.rows ?? 0) + (metrics.validation?.rows ?? 0)
    : (records?.size ?? dataset?.rows);
  const amount = (n, one, many) => n > 0 && `${count(n)} ${n === 1 ? one : many}`;
  $("title").textContent =
    model?.name ?? (dataset?.name ? `${learner} on ${dataset.name}` : learner);
  $("subtitle").textContent = [
    model ? "Saved" : metrics ? "Preview" : "Not fitted",
    amount(rows, "row", "rows"),
    amount(features.length, "feature", "features"),
    amount(classes.length, "class", "classes"),
  ]
    .filter(Boolean)
    .join(" · ");
}

const isLinear = ({ model, state }) =>
  model
    ? model.separators[0].bias !== null
    : state.learner === "svm" && state.kernel === "linear";

/** A model names a numeric feature among its terms as it is; a category becomes "feature=value". */
function numericFeatures({ model, dataset, features, view }) {
  const numbers = dataset?.columns.filter(({ type }) => type === "number").map(({ name }) => name);
  const numeric = new Set(model ? (model.terms ?? heldNumbers(view)) : numbers);
  const shown = [view?.x.name, view?.y.name];
  return features.filter(
    (name, i) => numeric.has(name) && (i < MOST_LISTED_COLUMNS || shown.includes(name)),
  );
}

/** A model of very many terms does not list them, but a slice shows which features are numbers. */
function heldNumbers(view) {
  if (!view) return [];
  const held = Object.keys(view.fixed).filter((name) => typeof view.fixed[name] === "number");
  return [view.x.name, view.y.name, ...held];
}

/** An SVM has a separator for each pair of classes, and a perceptron one for each class. */
function lineChoices({ model, classes }) {
  if (model?.kind === "perceptron") return classes.map((label) => [label]);
  return classes.flatMap((first, i) => classes.slice(i + 1).map((second) => [first, second]));
}

function showHeld(fixed) {
  const held = Object.entries(fixed)
    .filter(([, value]) => value !== AT_THE_MEAN)
    .slice(0, MOST_LISTED_COLUMNS);
  const field = ([name]) => html("label", {}, name, html("input", { "data-feature": name }));
  setChildren($("held-list"), held.map(field));
  $("held-list")
    .querySelectorAll("input")
    .forEach((input, i) => {
      const [name, value] = held[i];
      input.placeholder = typeof value === "number" ? number(value) : (value ?? "missing");
      if (input !== document.activeElement)
        input.value = new Map(Object.entries(state.at ?? {})).get(name) ?? "";
    });
}

$("held-list").onchange = () => {
  const filled = [...$("held-list").querySelectorAll("input")].filter(({ value }) => value);
  const at = Object.fromEntries(filled.map(({ dataset, value }) => [dataset.feature, value]));
  update({ at: filled.length ? at : null });
};

$("slice").onchange = () => update({ ...DEFAULT_VIEW, plane: "features", between: state.between });
for (const plane of WHOLE_PLANES) {
  $(plane).onchange = () => {
    const between = scene.classes.length > 2 ? (state.between ?? lineChoices(scene)[0]) : null;
    update({ ...DEFAULT_VIEW, plane, between });
  };
}

$("between").onchange = () => {
  const between = JSON.parse($("between").value);
  // A slice stays as it is, and the other planes belong to one separator.
  if (scene.view.plane !== "features")
    update({ ...DEFAULT_VIEW, plane: between && state.plane, between });
  else update({ between, ...axesOf(scene.view) });
};

for (const [axis, other] of [
  ["x", "y"],
  ["y", "x"],
]) {
  $(axis).onchange = () => {
    const name = $(axis).value;
    if (scene.task === "regress") return update({ ...DEFAULT_VIEW, x: name });
    const swapped = name === $(other).value;
    const partner = swapped ? scene.view[axis].name : $(other).value;
    update({ plane: null, at: null, bounds: null, [axis]: name, [other]: partner });
  };
}

function zoom(factor) {
  if (!scene.view) return;
  const [left, right, bottom, top] = state.bounds ?? boundsOf(scene.view);
  const stretch = (min, max) =>
    [-1, 1].map((side) => (min + max + side * factor * (max - min)) / 2);
  update({ bounds: [...stretch(left, right), ...stretch(bottom, top)] });
}

$("reset-view").onclick = () => update({ ...DEFAULT_VIEW, epoch: null });
$("zoom-in").onclick = () => zoom(1 / 1.5);
$("zoom-out").onclick = () => zoom(1.5);
$("zoom-fit").onclick = () => update({ bounds: null });
