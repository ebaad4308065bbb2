// Training the model on the screen again, with a few of its settings changed.

import { startJob } from "../jobs.js";
import { perceptronFields, settingsOf, svmFields } from "../requests.js";
import { useAction } from "../ui.js";

function settingsFor(route, state) {
  if (route === "perceptron/train") return perceptronFields(state);
  // A search chooses these for itself.
  const { C, gamma, ...searched } = svmFields(state);
  return route === "svm/tune" ? searched : svmFields(state);
}

/** `run(fields, route)` starts the job. It is `possible` only while the model's rows are at hand. */
export function useRefit({ state, model, dataset }) {
  const settings = { ...state, ...(model && settingsOf(model)) };
  const usualRoute = settings.learner === "svm" ? "svm/fit" : "perceptron/train";
  const action = useAction((fields, route = usualRoute) =>
    startJob(route, { ...settingsFor(route, settings), ...fields }),
  );
  const hasRows = !model || state.edits || (dataset && dataset.id === model.dataset_id);
  const possible = Boolean(hasRows) && !model?.imported;
  return { ...action, possible, busy: action.busy || Boolean(state.job) };
}
