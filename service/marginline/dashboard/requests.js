// From the state of the page to the bodies and queries of the API, and back.

import { MOST_EDITABLE_ROWS, datasetOf, editedRecords, withoutNulls } from "./data.js";
import { shorten } from "./format.js";
import { DEFAULT_DATA, DEFAULT_LEARNER, DEFAULT_VIEW } from "./state.js";

const COLUMN_CHOICES = ["features", "include", "exclude", "group", "time", "weight", "missing"];
const CLASS_CHOICES = ["class_weight", "threshold"];
const EVERY_LEARNER = ["scale", "validation_fraction", "folds", "seed"];

const pick = (state, names) => Object.fromEntries(names.map((name) => [name, state[name]]));

/** The query that every geometry and picture route takes. */
export function viewQuery({ plane, x, y, at, between, bounds, epoch }) {
  const [x_min, x_max, y_min, y_max] = bounds ?? [];
  const held = Object.entries(at ?? {}).map(([feature, value]) => `${feature}:${value}`);
  return { plane, x, y, at: held, class: between, x_min, x_max, y_min, y_max, epoch };
}

export const boundsOf = ({ x, y }) => [x.min, x.max, y.min, y.max];

/** The state that keeps a slice on its axes, where the API would otherwise choose them afresh. */
export const axesOf = (view) =>
  view && !view.exact ? { plane: "features", x: view.x.name, y: view.y.name } : {};

/** What to fit on: `fields` for a request, and the `records` in them if they go inline. */
export async function trainingData(state) {
  const dataset = await datasetOf(state);
  const label = state.label ?? dataset.label;
  const inline = !dataset.id || (state.edits && dataset.rows <= MOST_EDITABLE_ROWS);
  const records = inline ? await editedRecords(dataset, state.edits) : null;
  const fields = withoutNulls({
    dataset: records ? inlineDataset(dataset, records, label) : dataset.id,
    label: records ? null : state.label,
    ...pick(state, COLUMN_CHOICES),
  });
  return { dataset, label, records, fields };
}

/** The types are stated, or a category whose values are digits would come to be a number. */
function inlineDataset({ id, name, columns }, records, label) {
  const stated = columns.filter(({ type }) => type !== "number");
  return {
    name: id ? `${shorten(name ?? id, 100)} (edited)` : name,
    records: [...records.values()],
    label,
    types: Object.fromEntries(stated.map((column) => [column.name, column.type])),
  };
}

/** A parameter that the task or the kernel does not use would be refused, so it is left out. */
export function svmFields(state) {
  const { task, epsilon, nu, kernel, C, gamma, degree, coef0 } = state;
  const isClassifier = [null, "classify"].includes(task);
  return withoutNulls({
    task,
    kernel,
    ...(task === "novelty" ? { nu } : { epsilon, C: isHard(state) ? "hard" : C }),
    ...(kernel !== "linear" && { gamma }),
    ...(kernel === "poly" && { degree, coef0 }),
    ...(isClassifier && pick(state, CLASS_CHOICES)),
    ...pick(state, EVERY_LEARNER),
  });
}

/** A search chooses C and gamma for itself. */
function tuneFields(state) {
  const { C, gamma, ...fixed } = svmFields(state);
  return fixed;
}

export const canBeHard = ({ kernel, task }) =>
  kernel === "linear" && !["regress", "novelty"].includes(task);

export const isHard = (state) => state.hard && canBeHard(state);

export function perceptronFields(state) {
  const own = ["activation", "learning_rate", "epochs", "minibatch_size", "weight_decay"];
  return withoutNulls(pick(state, [...own, ...CLASS_CHOICES, ...EVERY_LEARNER]));
}

/** By training route: the fields that the state gives it. */
export const FIELDS_FOR = {
  "svm/fit": svmFields,
  "svm/tune": tuneFields,
  "perceptron/train": perceptronFields,
};

/** The controls, set to the way that a model was trained. */
export function settingsOf({ kind, task, params }) {
  const defaults = { ...DEFAULT_DATA, ...DEFAULT_LEARNER };
  const names = [...Object.keys(DEFAULT_LEARNER), ...COLUMN_CHOICES, ...CLASS_CHOICES];
  const setting = (name) => [name, params[name] ?? defaults[name]];
  const settings = Object.fromEntries([...names, "seed", "epsilon", "nu"].map(setting));
  // A model states what its defaults came to. Taken as choices, they would bind the next learner.
  const isLinearSvm = kind === "svm" && params.kernel === "linear";
  const implied = {
    scale: isLinearSvm && task !== "regress" ? "none" : "auto",
    validation_fraction: kind === "svm" ? 0 : 0.33,
    activation: "sigmoid",
    class_weight: "none",
    missing: "impute",
    seed: 0,
  };
  for (const [name, value] of Object.entries(implied)) {
    if (settings[name] === value) settings[name] = null;
  }
  return {
    ...settings,
    ...(params.C === "hard" && { C: DEFAULT_LEARNER.C, hard: true }),
    ...(params.gamma === "scale" && { gamma: null }),
    // The epochs of a resumed run count all the runs before it too.
    ...(params.resume && { epochs: DEFAULT_LEARNER.epochs }),
    learner: kind,
    task,
  };
}

/** The state that shows a saved model. */
export function stateOf(model) {
  const ownData = model.dataset_id ? { data: model.dataset_id, label: model.label } : DEFAULT_DATA;
  return { ...DEFAULT_DATA, ...DEFAULT_VIEW, ...settingsOf(model), ...ownData, model: model.id };
}
