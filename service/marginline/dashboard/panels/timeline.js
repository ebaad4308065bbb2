// Scrubbing and playing through the epochs of a trained perceptron.

import { $, reveal } from "../dom.js";
import { Curves, curvesOf } from "../draw/curves.js";
import { count } from "../format.js";
import { scene } from "../scene.js";
import { state, update } from "../state.js";
import { html, render } from "../ui.js";

const FRAME_MILLISECONDS = 60;
const MOST_FRAMES = 60;

let playing = null; // the id of the model that is being played
let timer;

const lastEpoch = () => scene.history.train_error.length;
const goTo = (epoch) => update({ epoch: epoch < lastEpoch() ? epoch : null });

/** Play this model from the epoch in the state, as soon as it is on the screen. */
export const play = (model) => (playing = model);

export function showCurves(curves, epoch, lastEpoch) {
  reveal({ curves });
  render(curves && html`<${Curves} ...${{ curves, epoch, lastEpoch }} />`, $("curves-holder"));
}

export function showTimeline({ history, model, state: shown }) {
  clearTimeout(timer);
  reveal({ trained: history && !state.job });
  if (playing !== state.model || state.epoch === null) playing = null;
  $("play").textContent = playing ? "Pause" : "Play";
  if (!history) return showCurves(null);

  const last = lastEpoch();
  const epoch = shown.epoch ?? last;
  $("epoch").max = last;
  $("epoch").value = state.epoch ?? last;
  $("epoch-value").textContent = `Epoch ${count(epoch)} of ${count(last)}`;
  showCurves(curvesOf(history), epoch, last);
  // The next frame is asked for once this one is drawn, so a slow server only slows the film.
  const next = () => playing === state.model && goTo(epoch + Math.ceil(last / MOST_FRAMES));
  if (playing === model.id) timer = setTimeout(next, FRAME_MILLISECONDS);
}

$("play").onclick = () => {
  playing = playing ? null : state.model;
  if (playing) goTo(state.epoch ?? 0);
  else showTimeline(scene);
};

$("epoch").oninput = () => {
  playing = null;
  goTo($("epoch").valueAsNumber);
};
