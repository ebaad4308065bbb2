// A scene is everything that the page shows for one state. It is fetched here, and drawn elsewhere.

import { ApiError, get, json, pathOf } from "./api.js";
import { candidateColumns, datasetOf, remembered } from "./data.js";
import { boundsOf, perceptronFields, svmFields, trainingData, viewQuery } from "./requests.js";
import { sameSubject, state } from "./state.js";
import { placeRows } from "./rows.js";

const NO_FIT = {
  task: null,
  separators: [],
  surface: null,
  threshold: null,
  metrics: null,
  solver: null,
  diagnostics: [],
};
const EMPTY = {
  ...NO_FIT,
  model: null,
  view: null,
  points: [],
  classes: [],
  features: [],
  warnings: [],
};

export const DRAWING_CLASSES = ["A", "B", "C", "D"];
const DRAWING_BOUNDS = [0, 10, 0, 10];

const GONE = "This model is not on the server. It may have been deleted.";

/** The scene on the screen. */
export let scene = { ...EMPTY, state };

let loading = null; // the state whose scene is on its way

/**
 * Bring the scene up to the state, and `show` it. While the subject stays the same, one scene loads
 * at a time, so a fast drag never queues up requests. A new subject drops what is on its way.
 */
export async function refreshScene(show) {
  if (loading && sameSubject(loading, state)) return;
  const asked = (loading = state);
  const next = await sceneFor(asked);
  if (loading !== asked) return;
  loading = null;
  scene = next;
  show();
  if (!loading && state !== asked) await refreshScene(show);
}

async function sceneFor(state) {
  // The loaders fill this in as they go, so a refusal keeps whatever was known before it.
  const next = { ...EMPTY, state };
  try {
    await (state.model ? loadSaved : loadPreview)(next);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (error.status === 404 && state.model) {
      return { ...EMPTY, state, refusal: new ApiError({ status: 404, detail: GONE }) };
    }
    // That is no fault of the data, which a job can still fit.
    next.tooLarge = error.status === 413 && Boolean(next.dataset) && !state.model;
    if (!next.tooLarge) next.refusal = error;
    // The same rows stay on the screen, without their lines.
    if (!next.view && hasSameRows(next)) {
      const { view, points, total, classes, features } = scene;
      Object.assign(next, { view, points, total, classes, features });
    }
  }
  return { ...next, ...placeRows(next) };
}

const hasSameRows = (next) =>
  ["dataset", "label", "model"].every((key) => scene[key] === next[key]) &&
  (next.records || !scene.records);

export const modelOf = (id) => get(pathOf("models", id));
const historyOf = remembered((id) => get(pathOf("models", id, "history")));

async function loadSaved(next) {
  // A model is read afresh each time that it is opened, because it may have been deleted since.
  const isOpen = scene.model && scene.state.model === next.state.model;
  const model = isOpen ? scene.model : await modelOf(next.state.model);
  const { task, classes, features, label, threshold, metrics, solver } = model;
  Object.assign(next, { model, task, classes, features, label, threshold, metrics, solver });
  next.diagnostics = model.diagnostics;
  // A model outlives its dataset, and the read key cannot reach datasets at all.
  next.dataset = await optionalDataset(next.state.data, next.state.rows, next.state.noise);
  if (next.dataset && next.state.edits) next.records = (await trainingData(next.state)).records;

  const query = viewQuery(next.state);
  const route = (name) => pathOf("models", model.id, name);
  next.call = { path: route("margins"), query };
  const [margins, surface, points, history] = await Promise.all([
    json(next.call),
    get(route("surface"), { ...query, resolution: resolutionFor(classes) }),
    get(route("points"), query),
    model.kind === "perceptron" ? historyOf(model.id) : null,
  ]);
  const warnings = [...model.warnings, ...margins.warnings];
  Object.assign(next, margins, { surface, points: points.items, history, warnings });
  next.total = points.total;
}

const optionalDataset = remembered((data, rows, noise) =>
  datasetOf({ data, rows, noise }).catch((error) => {
    if (![403, 404].includes(error.status)) throw error;
  }),
);

const previewOf = remembered(json);

async function loadPreview(next) {
  const { state } = next;
  const { fields, ...data } = await trainingData(state);
  Object.assign(next, data);
  let query = viewQuery(state);
  if (!data.dataset.id) {
    Object.assign(next, blankPage(state, data.records));
    if (!["normal", "score"].includes(state.plane))
      query = viewQuery({ ...state, bounds: boundsOf(next.view) });
    if (next.classes.length < 2) return;
  }

  const preview = { method: "POST", path: "svm/preview", query };
  if (state.learner === "svm") {
    next.call = { ...preview, body: { ...fields, ...svmFields(state) } };
    const resolution = resolutionFor(data.dataset.classes ?? next.classes);
    const extras = { surface: true, points: true, resolution };
    Object.assign(next, await previewOf({ ...next.call, query: { ...query, ...extras } }));
  } else {
    // An untrained perceptron has no geometry, so a preview lends its axes and its points.
    const body = { ...fields, ...perceptronFields(state) };
    next.call = { method: "POST", path: "perceptron/train", body };
    const columns = candidateColumns(data.dataset, state);
    if (data.dataset.id && !columns.some(({ type }) => type === "number")) return;
    const slice = { ...query, plane: "features", class: null, points: true };
    const lent = await previewOf({ ...preview, query: slice, body: fields });
    Object.assign(next, lent, NO_FIT, { warnings: [] });
  }
  next.warnings = [...(data.dataset.warnings ?? []), ...next.warnings];
}

/** Two classes shade smoothly. More have hard edges between them, which need a finer grid. */
const resolutionFor = (classes) => (classes.length > 2 ? 200 : 100);

function blankPage({ bounds }, records) {
  const [left, right, bottom, top] = bounds ?? DRAWING_BOUNDS;
  const used = new Set([...records.values()].map((record) => record.class));
  return {
    features: ["x", "y"],
    classes: DRAWING_CLASSES.filter((name) => used.has(name)),
    view: {
      plane: "features",
      x: { name: "x", min: left, max: right },
      y: { name: "y", min: bottom, max: top },
      fixed: {},
      exact: true,
    },
  };
}
