// Training the model on the screen again, with a few of its settings changed.

import { startJob } from "../jobs.js";
import { FIELDS_FOR, settingsOf } from "../requests.js";
import { useAction } from "../ui.js";

/** `run(fields, route)` starts the job. It is `possible` only while the model's rows are at hand. */
export function useRefit({ state, model, dataset }) {
  const settings = { ...state, ...(model && settingsOf(model)) };
  const usualRoute = settings.learner === "svm" ? "svm/fit" : "perceptron/train";
  const action = useAction((fields, route = usualRoute) =>
    startJob(route, { ...FIELDS_FOR[route](settings), ...fields }),
  );
  const hasRows = !model || state.edits || (dataset && dataset.id === model.dataset_id);
  const possible = Boolean(hasRows) && !model?.imported;
  return { ...action, possible, busy: action.busy || Boolean(state.job) };
}
