// Moving, adding and removing points. Each is an entry in `state.edits`.

import { MOST_EDITABLE_ROWS } from "./data.js";
import { axesOf, boundsOf } from "./requests.js";
import { revise, state } from "./state.js";

/** A point can move when its axes are columns of a dataset that is small enough to preview. */
export const canMove = ({ view, dataset, model, records }) =>
  view?.plane === "features" &&
  dataset?.rows <= MOST_EDITABLE_ROWS &&
  Boolean(!model || records || model.dataset_id === dataset.id);

/** A new point needs a value for every feature. */
export const canAdd = (scene) => canMove(scene) && scene.view.exact && scene.task !== "novelty";

export const movePoint = (scene, row, point) =>
  edit(scene, row, { ...state.edits?.[row], ...cellsAt(scene, point) });

export const removePoint = (scene, row) => edit(scene, row, null);

export function addPoint(scene, label, point) {
  const taken = Object.keys(state.edits ?? {}).map(Number);
  const row = Math.max(scene.dataset.rows - 1, ...taken) + 1;
  edit(scene, row, { ...cellsAt(scene, point), [scene.label]: label });
}

/** The cells of a record at a spot in a slice. With one feature, the y axis has no name. */
export const cellsAt = ({ view }, [x, y]) => ({
  [view.x.name]: x,
  ...(view.y.name !== null && { [view.y.name]: y }),
});

/** The axes and the window follow the data unless they are pinned, and must not slip mid-drag. */
function edit({ view }, row, cells) {
  revise({ edits: { ...state.edits, [row]: cells }, bounds: boundsOf(view), ...axesOf(view) });
}
