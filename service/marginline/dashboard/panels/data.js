// Choosing the data: a generator or a stored dataset, then its label and features.

import { get } from "../api.js";
import { MOST_LISTED_COLUMNS, isGenerated, isStored, openData } from "../data.js";
import { count } from "../format.js";
import { DEFAULT_VIEW, NO_TASK_SETTINGS, revise, state } from "../state.js";
import { html, useLatest } from "../ui.js";
import { Check, Menu, NumberField } from "./fields.js";

const GENERATORS = {
  fixed_covariance: "Fixed covariance",
  blobs: "Blobs",
  moons: "Moons",
  circles: "Circles",
  xor: "XOR",
  spirals: "Spirals",
  curve: "Curve (regression)",
  outliers: "Outliers (novelty)",
};

// What a generator is made to show, where that is not a classifier.
const SETTINGS = {
  curve: { learner: "svm", kernel: "rbf" },
  outliers: { learner: "svm", kernel: "rbf", task: "novelty" },
};

/** The scene's dataset, unless the user has since chosen another. */
const datasetIn = (scene) => (scene.state.data === state.data ? scene.dataset : null);

const listedColumns = (scene) => datasetIn(scene)?.columns.slice(0, MOST_LISTED_COLUMNS) ?? [];

export const columnOptions = (scene) => listedColumns(scene).map(({ name }) => [name, name]);

export function Source({ scene }) {
  const dataset = datasetIn(scene);
  const names = new Map(useOwnDatasets(scene.dataset?.id).map(({ id, name }) => [id, name ?? id]));
  if (isStored(state.data) && !names.has(state.data)) names.set(state.data, dataset?.name ?? "…");
  const option = ([value, name]) => html`<option key=${value} value=${value}>${name}</option>`;
  const choose = ({ target: { value } }) => openData(value, SETTINGS[value]);
  const remake = (name) => (value) => revise({ [name]: value, edits: null, bounds: null });
  return html`
    <label>
      Dataset
      <select id="source" value=${state.data} onChange=${choose}>
        <optgroup label="Generated">${Object.entries(GENERATORS).map(option)}</optgroup>
        <optgroup label="Yours">${[["drawn", "Draw your own"], ...names].map(option)}</optgroup>
      </select>
    </label>
    ${isGenerated(state.data) &&
    html`<div class="pair">
      <${NumberField} name="rows" title="Rows" min="2" set=${remake("rows")} />
      <${NumberField} name="noise" title="Noise" min="0" step="any" set=${remake("noise")} />
    </div>`}
  `;
}

/** Read again when the dataset changes. The read key may not list datasets, and gets none. */
function useOwnDatasets(currentId) {
  const list = async () => (currentId === undefined ? page : get("datasets", { limit: 50 }));
  const page = useLatest(list, [currentId]).answer;
  const datasets = page?.items ?? [];
  return datasets.filter(({ name }) => !Object.hasOwn(GENERATORS, name?.split(",")[0]));
}

export function Columns({ scene }) {
  const dataset = datasetIn(scene);
  if (!isStored(state.data) || !dataset) return null;
  const label = state.label ?? dataset.label;
  const options = new Map([[label, label ?? "Choose…"], ...columnOptions(scene)]);
  return html`
    <${Menu} name="label" title="Label" options=${[...options]} value=${label} set=${setLabel} />
    <${Features} scene=${scene} label=${label} />
  `;
}

const ALL_FEATURES = { ...DEFAULT_VIEW, features: null, include: null, exclude: null };

function setLabel(label) {
  revise({ ...ALL_FEATURES, ...NO_TASK_SETTINGS, task: null, label });
}

const keepOnly = (features) => revise({ ...ALL_FEATURES, features });

function Features({ scene, label }) {
  const candidates = listedColumns(scene).map(({ name }) => name).filter((name) => name !== label);
  const used = state.features ?? (scene.features.length ? scene.features : candidates);
  const ticked = new Set(used);
  // Only a slice has features for axes. A regression's has the label for one of them.
  const axes = scene.view?.plane === "features" ? [scene.view.x.name, scene.view.y.name] : [];
  const hasTwoAxes = axes.filter((name) => ticked.has(name)).length === 2;
  const tick = (name) => (isTicked) =>
    keepOnly(isTicked ? [...used, name] : used.filter((each) => each !== name));
  const box = (name) =>
    html`<${Check} key=${name} title=${name} checked=${ticked.has(name)} set=${tick(name)}
      disabled=${ticked.size === 1 && ticked.has(name)} />`;
  return html`<details id="features">
    <summary>Features (${count(ticked.size)})</summary>
    <div class="buttons">
      <button onClick=${() => keepOnly(null)}>All</button>
      ${hasTwoAxes && html`<button onClick=${() => keepOnly(axes)}>Only the axes</button>`}
    </div>
    <div id="feature-list">${candidates.map(box)}</div>
  </details>`;
}
