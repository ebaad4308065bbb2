// Training jobs: starting one, following it to its end, and opening its model.

import { ApiError, events, json, pathOf, pause } from "./api.js";
import { learnerName, shorten } from "./format.js";
import { axesOf, settingsOf, trainingData } from "./requests.js";
import { modelOf, scene } from "./scene.js";
import { DEFAULT_VIEW, navigate, sameTraining, state, update } from "./state.js";

// A run that was on the screen for less time than this was too quick to watch, and is played back.
const WATCHABLE_MILLISECONDS = 2000;

/** What is known of the job in the state: {id, epochs, latest, isCutOff}, or null. */
export let run = null;

/** The run, if it is this scene's own. */
export const runOf = (scene) => (run?.id === scene.state.job ? run : null);

/** The names of the models that this tab has asked for, by job. A job does not state it. */
export const jobNames = new Map();

let starting = null; // the state for which a job is being asked

/** A model's name stands in URLs, so it cannot hold a slash. */
const nameFor = (learner, dataset) =>
  shorten(`${learner} on ${dataset?.name ?? "my data"}`.replaceAll("/", "-"), 100);

/** Start a job at a route such as "svm/fit", on the state's data, with these fields merged in. */
export async function startJob(path, fields) {
  if (starting && sameTraining(starting, state)) return;
  const asked = (starting = state);
  try {
    const body = fields.resume ? fields : await onTheData(asked, path, fields);
    const job = await json({ method: "POST", path, headers: { Prefer: "respond-async" }, body });
    jobNames.set(job.id, body.name);
    // If the user has moved on, the job is only in the list of jobs.
    if (!sameTraining(asked, state)) return update({});
    const axes = path.startsWith("perceptron") && axesOf(scene.view);
    update({ job: job.id, model: fields.resume ?? null, epoch: null, ...axes });
  } finally {
    if (starting === asked) starting = null;
  }
}

async function onTheData(asked, path, fields) {
  const data = await trainingData(asked);
  const kernel = fields.kernel ?? "linear";
  const learner = Array.isArray(kernel) ? "SVM" : learnerName(path.split("/")[0], kernel);
  const name = nameFor(path === "svm/tune" ? `Tuned ${learner}` : learner, data.dataset);
  return { name, ...data.fields, ...fields };
}

export const cancelJob = (id) => json({ method: "POST", path: pathOf("jobs", id, "cancel") });

/** Follow the job in the state, so a reloaded page takes it up again. `show` hears of progress. */
export async function followJob(show) {
  if (state.job === (run?.id ?? null)) return;
  const own = (run = state.job && { id: state.job, epochs: [], since: performance.now() });
  show();
  try {
    while (own && run === own) {
      await listen(own, show).catch((error) => {
        if (!error.isOutage) throw error;
        own.isCutOff = true;
        show();
      });
      if (run === own) await pause();
    }
  } catch (error) {
    if (run === own) update({ job: null });
    throw error;
  }
}

async function listen(own, show) {
  for await (const { id, type, data } of events(pathOf("jobs", own.id, "events"), own.heard)) {
    if (run !== own) return;
    if (type === "job") return finish(data, own);
    Object.assign(own, { heard: id, latest: data, isCutOff: false });
    const { epoch, train_error, validation_error } = data;
    if (epoch) own.epochs.push({ epoch, train_error, validation_error });
    show();
  }
}

async function finish(job, own) {
  // Whatever the cause was, a failure is final, and must not pass for an outage.
  if (job.state === "failed") throw new ApiError({ detail: job.error.detail, status: 422 });
  const model = job.state === "succeeded" && (await modelOf(job.model_id));
  if (run !== own) return;
  update({ job: null });
  if (!model) return;

  const { epochs, learner, kernel } = state;
  const settings = settingsOf(model);
  const hasSameAxes = String(model.features) === String(scene.features);
  const keepsView = hasSameAxes && settings.learner === learner && settings.kernel === kernel;
  const wasUnseen = performance.now() - own.since < WATCHABLE_MILLISECONDS;
  const playsBack = model.kind === "perceptron" && wasUnseen && !prefersStillness();
  navigate({
    ...settings,
    ...(!keepsView && DEFAULT_VIEW),
    // A gamma that was left to the API stays so, unless tuning chose it.
    ...(!model.tuning && state.gamma === null && { gamma: null }),
    ...(playsBack && { epoch: scene.history?.train_error.length ?? 0, playing: true }),
    epochs,
    model: model.id,
  });
}

const prefersStillness = () => matchMedia("(prefers-reduced-motion: reduce)").matches;
