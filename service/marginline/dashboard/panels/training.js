// Saving, tuning and training. Each is a job, followed through its events until it ends.

import { ApiError, events, json, pathOf } from "../api.js";
import { $, reveal } from "../dom.js";
import { curvesOf } from "../draw/curves.js";
import { count, number, percent } from "../format.js";
import { withWeights } from "../live.js";
import { Stage } from "../plot/stage.js";
import { axesOf, perceptronFields, stateOf, svmFields, trainingData } from "../requests.js";
import { modelOf, scene } from "../scene.js";
import { navigate, state, update, watch } from "../state.js";
import { html, render } from "../ui.js";
import { play, showCurves } from "./timeline.js";

// A run that gave fewer pictures than this was too quick to watch, so it is played back.
const ENOUGH_FRAMES = 10;

let run = null; // the job being followed: {id, settings, frames, latest, curves, firstEpoch}

async function start(path, fields) {
  // There is no suggested name until the first scene is shown, and an empty one is refused.
  const name = $("model-name").value || $("model-name").placeholder || null;
  const headers = { Prefer: "respond-async" };
  const job = await json({ method: "POST", path, headers, body: { ...fields, name } });
  const model = fields.resume ?? null;
  update({ job: job.id, model, epoch: null, ...axesOf(scene.view) });
}

const rows = async () => (await trainingData(state)).fields;

$("save").onclick = async () => start("svm/fit", { ...(await rows()), ...svmFields(state) });
$("tune").onclick = async () => {
  const { C, gamma, ...fixed } = svmFields(state);
  return start("svm/tune", { ...(await rows()), ...fixed });
};
$("train").onclick = async () =>
  start("perceptron/train", { ...(await rows()), ...perceptronFields(state) });
$("resume").onclick = () =>
  start("perceptron/train", { resume: state.model, epochs: state.epochs });
$("cancel").onclick = () => json({ method: "POST", path: pathOf("jobs", state.job, "cancel") });

// The job is part of the state, so a reloaded page takes it up again.
watch(() => {
  reveal({ training: state.job });
  for (const id of ["save", "tune", "train"]) $(id).disabled = Boolean(state.job);
  if (!state.job) run = null;
  else if (state.job !== run?.id) follow(state.job);
});

async function follow(id) {
  const earlier = curvesOf((state.model && scene.history) || {});
  const firstEpoch = earlier.training.length;
  const own = (run = { id, settings: state, frames: 0, curves: earlier, firstEpoch });
  $("progress").removeAttribute("value");
  $("job-status").textContent = "Starting…";
  try {
    for await (const { type, data } of events(pathOf("jobs", id, "events"))) {
      if (run !== own) return;
      if (type === "job") return await finish(data, own);
      advance(data);
    }
  } finally {
    if (run === own) update({ job: null });
  }
}

function advance(event) {
  const { progress, epoch, train_error, validation_error, duality_gap } = event;
  $("progress").value = progress;
  $("job-status").textContent = [
    percent(progress),
    epoch && `epoch ${count(epoch)}`,
    duality_gap && `duality gap ${number(duality_gap, 2)}`,
  ]
    .filter(Boolean)
    .join(" · ");
  if (!epoch) return;
  run.curves.training.push([epoch, train_error]);
  if (validation_error != null) run.curves.validation.push([epoch, validation_error]);
  run.latest = event;
  run.frameRequest ??= requestAnimationFrame(() => showTraining(scene));
}

/** Draw the newest weights over the scene, unless the user has moved on to something else. */
export function showTraining(scene) {
  if (!run?.latest) return;
  run.frameRequest = null;
  const { epoch, weights } = run.latest;
  const same = ["data", "label", "learner", "model"].every(
    (key) => state[key] === run.settings[key],
  );
  showCurves(run.curves, epoch, epoch);
  if (!same || !weights || !scene.view) return;
  render(html`<${Stage} scene=${withWeights(scene, run.latest)} />`, $("view"));
  run.frames += 1;
}

async function finish(job, { settings, frames, firstEpoch }) {
  if (job.state === "failed") throw new ApiError(job.error);
  if (job.state === "cancelled") return;
  const model = await modelOf(job.model_id);
  // The settings may have been touched since, and must match the model that is about to be shown.
  const shown = { ...settings, job: null, model: model.id };
  if (model.tuning) {
    const { C, gamma } = stateOf(model);
    Object.assign(shown, { C, gamma, hard: false });
  }
  if (model.kind === "perceptron" && frames < ENOUGH_FRAMES && !prefersStillness()) {
    shown.epoch = firstEpoch;
    play(model.id);
  }
  update({ job: null });
  navigate(shown);
}

const prefersStillness = () => matchMedia("(prefers-reduced-motion: reduce)").matches;
