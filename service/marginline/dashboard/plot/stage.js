// The middle of the page: the view's toolbar, the figure, and what a click on it finds out.

import { count, learnerName, number } from "../format.js";
import { Picker } from "../panels/fields.js";
import { Problem } from "../problem.js";
import { DRAWING_CLASSES } from "../scene.js";
import { DEFAULT_VIEW, navigate, state, update } from "../state.js";
import { html, useState } from "../ui.js";
import { addPoint, canAdd, canMove, canRemove, removePoint } from "./edits.js";
import { Figure, placeOf } from "./figure.js";
import { predictAt } from "./predict.js";
import { AxisMenus, HeldValues, LinesMenu, Planes } from "./toolbar.js";
import { Why, useWhy } from "./why.js";

/** `children` go under the figure. */
export function Stage({ scene, children }) {
  const [chosen, choose] = useState(null);
  const [lastAsked, setAsked] = useState({});
  const why = useWhy(scene);
  const tools = toolsOf(scene);
  const tool = tools.find(({ value }) => value === chosen) ?? tools[0];
  // An answer holds for the fit and the view that it was asked of.
  const asked = isSameBut("selected", lastAsked.state, scene.state) ? lastAsked : {};

  function ask(spot, point) {
    const selected = point?.row ?? null;
    if (selected !== state.selected) update({ selected });
    if (point || !scene.surface) return setAsked({});
    const question = { state: scene.state, spot };
    const settle = (fields) => setAsked((now) => (now === question ? { ...now, ...fields } : now));
    setAsked(question);
    predictAt(scene, spot).then((answer) => settle({ answer }), (error) => settle({ error }));
  }

  const click = (spot, point) => tool && (tool.use ?? ask)(spot, point);
  const hasOwnView = Object.keys(DEFAULT_VIEW).some((name) => scene.state[name] !== null);
  return html`
    <${Heading} scene=${scene} />
    ${scene.view &&
    html`<div class="toolbar">
        <${Planes} scene=${scene} /><${AxisMenus} scene=${scene} /><${LinesMenu} scene=${scene} />
        ${tools.length > 1 &&
        html`<label>
          Click to
          <${Picker} id="tool" value=${tool.value} choose=${choose}
            options=${tools.map(({ value, text }) => [value, text])} />
        </label>`}
      </div>
      <${Figure} scene=${scene} marked=${asked.spot} why=${why} click=${click} />`}
    <div id="status">
      <output id="readout" class=${asked.answer && "answer"}>
        ${asked.answer ? inWords(scene, asked) : hint(scene, tool)}
      </output>
      ${scene.state.edits &&
      html`<button id="undo-edits" onClick=${() => navigate({ edits: null, bounds: null, selected: null })}>
        Reset points
      </button>`}
    </div>
    <${Problem} error=${asked.error} />
    <${Why} scene=${scene} why=${why} />
    ${children}
    ${scene.refusal && hasOwnView &&
    html`<button id="reset-view" onClick=${() => update({ ...DEFAULT_VIEW, epoch: null })}>
      Reset view
    </button>`}
    ${scene.view && html`<${HeldValues} scene=${scene} />`}
  `;
}

const isSameBut = (field, one, other) =>
  one && Object.keys(one).every((name) => name === field || one[name] === other[name]);

function Heading({ scene }) {
  const { model, dataset, records, features, classes, metrics, state } = scene;
  const learner = learnerName(model?.kind ?? state.learner, model?.params.kernel ?? state.kernel);
  const rows = model ? scene.total : (records?.size ?? dataset?.rows);
  const amount = (n, one, many) => n > 0 && `${count(n)} ${n === 1 ? one : many}`;
  const facts = [
    model ? "Saved" : metrics ? "Preview" : "Not fitted",
    amount(rows, "row", "rows"),
    amount(features.length, "feature", "features"),
    amount(classes.length, "class", "classes"),
  ];
  return html`<div class="heading">
    <h2 id="title">${model?.name ?? (dataset?.name ? `${learner} on ${dataset.name}` : learner)}</h2>
    <p id="subtitle">${facts.filter(Boolean).join(" · ")}</p>
  </div>`;
}

/** What a click can do. The tool with no `use` of its own asks the model. */
function toolsOf(scene) {
  const { task, classes, state } = scene;
  const known = state.data === "drawn" ? DRAWING_CLASSES : classes;
  const labels = ["regress", "novelty"].includes(task) ? [null] : known;
  const adding = labels.map((label) => ({
    value: `add ${label}`,
    text: `add ${label ?? "a point"}`,
    use: (spot) => addPoint(scene, label, spot),
  }));
  const removing = { value: "remove", use: (_, point) => point && removePoint(scene, point.row) };
  const canAsk = (scene.surface || classes.length > 1) && !scene.isLive;
  return [
    ...(canAsk ? [{ value: "predict", text: "explain" }] : []),
    ...(canAdd(scene) ? adding : []),
    ...(canRemove(scene) ? [removing] : []),
  ];
}

function inWords({ view }, { spot, answer: { label, ...measures } }) {
  const known = Object.entries(measures).filter(([, value]) => value !== undefined);
  const detail = known.map(([name, value]) => `${name} ${number(value)}`).join(", ");
  return `Predicts ${label} at ${placeOf(view, spot)}${detail && ` (${detail})`}`;
}

function hint(scene, tool) {
  const { state, classes, metrics, view } = scene;
  if (state.data === "drawn" && classes.length < 2 && !scene.model) {
    return "Click to add points, then choose another class under “Click to” and add some more.";
  }
  if (state.job) return "";
  if (scene.tooLarge) {
    const button = state.learner === "svm" ? "Save model" : "Train";
    return `This dataset is too large to preview. Press ${button} to fit and draw it.`;
  }
  if (scene.refusal) return "";
  if (!metrics) return view ? "Press Train, and watch the boundary move." : "Press Train.";
  const hasPoints = scene.points.length > 0;
  const clicking = hasPoints ? "Click a point to see why, or elsewhere to predict." : "Click to predict.";
  const hints = [hasPoints && canMove(scene) && dragHint(scene), tool && !tool.use && clicking];
  return hints.filter(Boolean).join(" ");
}

function dragHint({ view, task, state, label }) {
  if (state.learner === "perceptron") return "Drag a point, and then press Train again.";
  if (view.plane === "features") return "Drag a point, and the lines follow.";
  const shifting = "make its numbers more like those of the rows that way.";
  return task === "regress"
    ? `Drag a point up or down to change its ${label}, or sideways to ${shifting}`
    : `Drag a point to ${shifting}`;
}
