// Moving, adding and removing points. Each is an entry in `state.edits`.

import { MOST_EDITABLE_ROWS } from "./data.js";
import { revise, state } from "./state.js";

/** A point can move when its axes are columns of a dataset that is small enough to preview. */
export const canMove = ({ view, dataset, model }) =>
  view?.plane === "features" &&
  dataset?.rows <= MOST_EDITABLE_ROWS &&
  // A model saved from edited rows numbers them afresh, so they no longer match the edits.
  (!model || (model.dataset_id === dataset.id && !state.edits));

/** A new point needs a value for every feature. */
export const canAdd = (scene) => canMove(scene) && !Object.keys(scene.view.fixed).length;

export const movePoint = (scene, row, point) =>
  edit(scene, row, { ...state.edits?.[row], ...cellsAt(scene, point) });

export const removePoint = (scene, row) => edit(scene, row, null);

export function addPoint(scene, label, point) {
  const taken = Object.keys(state.edits ?? {}).map(Number);
  const row = Math.max(scene.dataset.rows - 1, ...taken) + 1;
  edit(scene, row, { ...cellsAt(scene, point), [scene.label]: label });
}

function cellsAt({ view, features }, [x, y]) {
  return { [view.x.name]: x, ...(features.includes(view.y.name) && { [view.y.name]: y }) };
}

/** The axes and the window follow the data unless they are pinned, and must not slip mid-drag. */
function edit({ view, features }, row, cells) {
  const { x, y } = view;
  revise({
    edits: { ...state.edits, [row]: cells },
    bounds: [x.min, x.max, y.min, y.max],
    ...(features.length > 2 && features.includes(y.name) && { x: x.name, y: y.name }),
  });
}
