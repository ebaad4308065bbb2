// Training jobs: starting one, and following it to its end.

import { json } from "./api.js";
import { axesOf, trainingData } from "./requests.js";
import { scene } from "./scene.js";
import { state, update } from "./state.js";

/** Start a job at a route such as "svm/fit", on the state's data, with these fields merged in. */
export async function startJob(path, fields) {
  const body = { ...(await trainingData(state)).fields, ...fields };
  const job = await json({ method: "POST", path, headers: { Prefer: "respond-async" }, body });
  update({ job: job.id, model: null, epoch: null, ...axesOf(scene.view) });
}
