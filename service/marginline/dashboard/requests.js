// From the state of the page to the bodies and queries of the API, and back.

import { MOST_EDITABLE_ROWS, datasetOf, editedRecords, withoutNulls } from "./data.js";
import { DEFAULT_DATA, DEFAULT_LEARNER, DEFAULT_VIEW } from "./state.js";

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
    dataset: records ? { records: [...records.values()], label } : dataset.id,
    label: records ? null : state.label,
    features: state.features,
  });
  return { dataset, label, records, fields };
}

/** A parameter that the kernel does not use would be refused, so it is left out. */
export function svmFields(state) {
  const { task, epsilon, nu, kernel, C, hard, gamma, degree, coef0 } = state;
  const { scale, validation_fraction } = state;
  return withoutNulls({
    task,
    kernel,
    ...(task === "novelty" ? { nu } : { epsilon, C: hard && kernel === "linear" ? "hard" : C }),
    ...(kernel !== "linear" && { gamma }),
    ...(kernel === "poly" && { degree, coef0 }),
    scale,
    validation_fraction,
  });
}

export function perceptronFields(state) {
  const { learning_rate, epochs, minibatch_size, weight_decay, scale, validation_fraction } = state;
  return withoutNulls({
    learning_rate,
    epochs,
    minibatch_size,
    weight_decay,
    scale,
    validation_fraction,
  });
}

/** The state that shows a saved model, with the controls set to the way that it was trained. */
export function stateOf(model) {
  const { params } = model;
  const { epsilon = null, nu = null } = params;
  const settings = Object.entries(DEFAULT_LEARNER).map(([name, initial]) => [
    name,
    params[name] ?? initial,
  ]);
  return {
    ...DEFAULT_DATA,
    ...DEFAULT_VIEW,
    ...Object.fromEntries(settings),
    ...(params.C === "hard" && { C: DEFAULT_LEARNER.C, hard: true }),
    ...(model.task !== "classify" && { task: model.task, epsilon, nu }),
    learner: model.kind,
    data: model.dataset_id ?? DEFAULT_DATA.data,
    label: model.dataset_id && model.label,
    features: model.dataset_id ? (params.features ?? null) : null,
    model: model.id,
  };
}
