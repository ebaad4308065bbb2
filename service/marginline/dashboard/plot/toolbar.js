// The view: which plane, which lines, and where the other features are held.

import { MOST_LISTED_COLUMNS } from "../data.js";
import { classesInView } from "../draw/plot.js";
import { number } from "../format.js";
import { Picker, TypedInput } from "../panels/fields.js";
import { axesOf } from "../requests.js";
import { DEFAULT_VIEW, state, update } from "../state.js";
import { html } from "../ui.js";
import { AT_THE_MEAN } from "./predict.js";

export function Planes({ scene }) {
  const { view, features, classes, task, metrics } = scene;
  if (!metrics || features.length < 2) return null;
  function choose(plane) {
    // Only a slice shows many separators at once.
    const needsOne = plane !== "features" && classes.length > 2;
    const between = state.between ?? (needsOne ? lineChoices(scene)[0] : null);
    update({ ...DEFAULT_VIEW, plane, between, selected: state.selected });
  }
  const choice = (id, plane, text) =>
    html`<label key=${id}>
      <input type="radio" id=${id} name="plane" checked=${view.plane === plane}
        onChange=${() => choose(plane)} />${text}
    </label>`;
  return html`<fieldset class="segments">
    <legend class="unseen">Plane</legend>
    ${numericFeatures(scene).length > 0 &&
    choice("slice", "features", features.length > 2 ? "Slice" : "Features")}
    ${isLinear(scene) && task !== "regress" && choice("normal", "normal", "Normal plane")}
    ${choice("score", "score", "Score")}
  </fieldset>`;
}

export function AxisMenus({ scene }) {
  const { view } = scene;
  const names = numericFeatures(scene);
  const isRegression = scene.task === "regress";
  const axes = isRegression ? ["x"] : ["x", "y"];
  if (view.plane !== "features" || names.length <= axes.length) return null;
  function choose(axis, name) {
    const other = axis === "x" ? "y" : "x";
    const partner = name === view[other].name ? view[axis].name : view[other].name;
    const pair = { [axis]: name, [other]: isRegression ? null : partner };
    update({ plane: null, at: null, bounds: null, ...pair });
  }
  return axes.map(
    (axis) => html`<label>
      ${axis}
      <${Picker} id=${axis} aria-label="${axis} axis" options=${names.map((name) => [name])}
        value=${view[axis].name} choose=${(name) => choose(axis, name)} />
    </label>`,
  );
}

export function LinesMenu({ scene }) {
  const { view, classes, metrics } = scene;
  if (classes.length < 3 || !metrics) return null;
  function choose(written) {
    const between = JSON.parse(written);
    // A slice stays as it is, and the other planes belong to one separator.
    if (view.plane === "features") update({ between, ...axesOf(view) });
    else update({ ...DEFAULT_VIEW, plane: between && state.plane, between });
  }
  const shown = classesInView(scene) ?? scene.state.between;
  const value = JSON.stringify(shown);
  const options = new Map(numericFeatures(scene).length ? [["null", "All classes"]] : []);
  for (const pair of lineChoices(scene)) options.set(JSON.stringify(pair), pair.join(" against "));
  // A link, or a choice made for the other learner, can ask for lines that the menu lacks.
  if (shown && !options.has(value)) options.set(value, shown.join(" and "));
  return html`<label>
    Lines
    <${Picker} id="between" options=${[...options]} choose=${choose} value=${value} />
  </label>`;
}

export function HeldValues({ scene }) {
  const held = Object.entries(scene.view.fixed)
    .filter(([, value]) => value !== AT_THE_MEAN)
    .slice(0, MOST_LISTED_COLUMNS);
  if (!held.length) return null;
  const typed = new Map(Object.entries(scene.state.at ?? {}));
  function hold(name, text) {
    const entries = Object.entries({ ...state.at, [name]: text }).filter(([, value]) => value);
    update({ at: entries.length ? Object.fromEntries(entries) : null, ...axesOf(scene.view) });
  }
  const field = ([name, value]) =>
    html`<label key=${name}>
      ${name}
      <${TypedInput} value=${typed.get(name) ?? ""}
        placeholder=${typeof value === "number" ? number(value) : (value ?? "missing")}
        enter=${({ value }) => hold(name, value)} />
    </label>`;
  return html`<details id="held">
    <summary>Values at which the other features are held</summary>
    <div id="held-list">${held.map(field)}</div>
  </details>`;
}

const isLinear = ({ model, state }) =>
  model
    ? model.separators[0].bias !== null
    : state.learner === "svm" && state.kernel === "linear";

/** A model names a numeric feature among its terms as it is; a category becomes "feature=value". */
export function numericFeatures({ model, dataset, features, view }) {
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

/** A model has a separator for each pair of classes or, as a perceptron does, for each class. */
function lineChoices({ model, classes }) {
  if (model?.separators[0].negative === null) return classes.map((label) => [label]);
  return classes.flatMap((first, i) => classes.slice(i + 1).map((second) => [first, second]));
}
