// Moving, adding and removing points. Each is an entry in `state.edits`.

import { MOST_EDITABLE_ROWS, editedRecords } from "../data.js";
import { axesOf, boundsOf } from "../requests.js";
import { revise, state } from "../state.js";
import { directionsAt } from "./directions.js";
import { numericFeatures } from "./toolbar.js";

/** Rows can change if the page can read them, and they are few enough to preview. */
export const canRemove = ({ view, dataset, model, records, isLive }) =>
  Boolean(view) &&
  !isLive &&
  dataset?.rows <= MOST_EDITABLE_ROWS &&
  Boolean(!model || records || model.dataset_id === dataset.id);

/** The planes other than a slice are the fit's own, so they need a learner that refits at once. */
export function canMove(scene) {
  if (!canRemove(scene)) return false;
  if (scene.view.plane === "features") return true;
  const refits = scene.state.learner === "svm" && Boolean(scene.metrics);
  return refits && (scene.task === "regress" || numericFeatures(scene).length > 0);
}

/** A new point needs a value for every feature. */
export const canAdd = (scene) =>
  canRemove(scene) && scene.view.plane === "features" && scene.view.exact;

/** Pick up a point. Resolves with the function that moves its row to a spot. */
export async function pickUp(scene, target) {
  const cellsFor =
    scene.view.plane === "features" ? (spot) => cellsAt(scene, spot) : await shifter(scene, target);
  return (spot) => edit(scene, target.row, { ...state.edits?.[target.row], ...cellsFor(spot) });
}

/** Where a spot is no one row, a row's numbers shift in the directions of the plane. */
async function shifter(scene, { row, point }) {
  const records = await editedRecords(scene.dataset, scene.state.edits);
  const showsLabel = scene.task === "regress";
  const rows = scene.points.map(({ row, point: [x, y] }) => ({
    row,
    record: records.get(row),
    point: [x, showsLabel || scene.view.y.name === null ? 0 : y],
  }));
  const own = rows.find((each) => each.row === row);
  const directions = directionsAt(own, rows, numericFeatures(scene));
  return ([x, y]) => {
    const shifted = directions.map(({ name, across, up }) => {
      const value = own.record[name] + across * (x - point[0]) + up * (y - point[1]);
      return [name, value];
    });
    return { ...Object.fromEntries(shifted), ...(showsLabel && { [scene.label]: y }) };
  };
}

export const removePoint = (scene, row) => edit(scene, row, null);

/** `label` is null where the spot says it all: in a regression, and for a novelty detector. */
export function addPoint(scene, label, point) {
  const taken = Object.keys(state.edits ?? {}).map(Number);
  const row = Math.max(scene.dataset.rows - 1, ...taken) + 1;
  edit(scene, row, { ...cellsAt(scene, point), ...(label !== null && { [scene.label]: label }) });
}

/** The cells of a record at a spot in a slice. With one feature, the y axis has no name. */
export const cellsAt = ({ view }, [x, y]) => ({
  [view.x.name]: x,
  ...(view.y.name !== null && { [view.y.name]: y }),
});

// While other data loads, the picture is still of the old rows, which must not pass for the new.
const WHICH_ROWS = ["data", "rows", "noise", "label"];

/** The plane and the window follow the data unless they are pinned, and must not slip mid-drag. */
function edit({ view, task, state: shown }, row, cells) {
  if (row < 0 || WHICH_ROWS.some((name) => state[name] !== shown[name])) return;
  revise({
    edits: { ...state.edits, [row]: cells },
    bounds: boundsOf(view),
    selected: null,
    ...(view.plane === "features" ? axesOf(view) : { plane: view.plane }),
    ...(task === "regress" && { task }), // or the labels' new values could make it a classifier
  });
}
