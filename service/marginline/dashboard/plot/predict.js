// What the model on the screen says about one spot in the view.

import { json, pathOf } from "../api.js";
import { number } from "../format.js";
import { cellsAt } from "./edits.js";

/** Where a slice holds a text, a date or a vector. No row has that value. */
export const AT_THE_MEAN = "(mean)";

/** Resolves with the label, and whichever of score, output and probability apply. */
export function predictAt(scene, point) {
  const { model, state, view } = scene;
  const isRow = view.plane === "features" && !Object.values(view.fixed).includes(AT_THE_MEAN);
  const canAsk = model && state.epoch === null && isRow && scene.task !== "regress";
  return canAsk ? askModel(scene, point) : askSurface(scene, point);
}

async function askModel(scene, point) {
  const record = { ...scene.view.fixed, ...cellsAt(scene, point) };
  const { classes, labels, scores, probabilities } = await json({
    method: "POST",
    path: pathOf("models", scene.model.id, "predict"),
    body: { records: [record] },
  });
  const [label] = labels;
  const winner = classes.indexOf(label);
  if (classes.length > 2) {
    return { label, score: scores[0][winner], probability: probabilities?.[0][winner] };
  }
  const [score] = scores;
  if (!probabilities) return { label, score };
  const [positive] = probabilities;
  if (scene.model.kind === "perceptron") return { label, score, output: positive };
  return { label, score, probability: winner ? positive : 1 - positive };
}

/**
 * A preview has no model to call, an earlier epoch has no `predict`, and a spot in the normal plane
 * may be a blend of categories. The corner of a surface that starts at the spot is just as exact.
 */
async function askSurface({ model, call, view }, [x, y]) {
  const query = {
    ...call.query,
    x_min: x,
    x_max: x + (view.x.max - view.x.min),
    y_min: y,
    y_max: y + (view.y.max - view.y.min),
    resolution: 2,
  };
  const { classes, regions, values } = model
    ? await json({ path: pathOf("models", model.id, "surface"), query })
    : (await json({ ...call, query: { ...query, surface: true } })).surface;
  if (!regions) return { label: number(values[0][0]) };
  const measure = model?.params.activation === "sigmoid" ? "output" : "score";
  return { label: classes[regions[0][0]] ?? "another class", [measure]: values[0][0] };
}
