// A perceptron's epochs: its curves, and scrubbing and playing through them.

import { Curves } from "../draw/curves.js";
import { count } from "../format.js";
import { runOf } from "../jobs.js";
import { state, update } from "../state.js";
import { html, useLayoutEffect } from "../ui.js";

const FRAME_MILLISECONDS = 60;
const MOST_FRAMES = 60;

export function Timeline({ scene }) {
  const isCurrent = scene.history && scene.state.model === state.model && !state.job;
  return isCurrent && html`<${Player} scene=${scene} />`;
}

function Player({ scene }) {
  const last = scene.history.train_error.length;
  const epoch = scene.state.epoch ?? last;
  const goTo = (to, playing) =>
    update(to < last ? { epoch: to, playing } : { epoch: null, playing: false });

  // The next frame is asked for once this one is drawn, so a slow server only slows the film.
  useLayoutEffect(() => {
    const isDue = () => state.playing && state === scene.state;
    const next = () => isDue() && goTo(epoch + Math.ceil(last / MOST_FRAMES), true);
    const timer = setTimeout(next, FRAME_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [scene]);

  const toggle = () => (state.playing ? update({ playing: false }) : goTo(state.epoch ?? 0, true));
  return html`<div id="timeline" class="toolbar">
    <button id="play" onClick=${toggle}>${state.playing ? "Pause" : "Play"}</button>
    <input
      id="epoch"
      type="range"
      min="0"
      max=${last}
      value=${state.epoch ?? last}
      aria-label="Epoch"
      onInput=${({ target }) => goTo(target.valueAsNumber, false)}
    />
    <span id="epoch-value">Epoch ${count(epoch)} of ${count(last)}</span>
  </div>`;
}

/** The epochs of the model on the screen, and after them those of the run that goes on from it. */
export function ErrorByEpoch({ scene }) {
  const running = runOf(scene)?.epochs ?? [];
  const curve = (name) =>
    [
      ...(scene.history?.[name] ?? []).map((error, i) => [i + 1, error]),
      ...running.map((event) => [event.epoch, event[name]]),
    ].filter(([, error]) => error != null);
  const curves = { training: curve("train_error"), validation: curve("validation_error") };
  if (!curves.training.length) return null;
  const [last] = curves.training.at(-1);
  return html`<section aria-labelledby="curves-title">
    <h2 id="curves-title">Error by epoch</h2>
    <${Curves} curves=${curves} epoch=${scene.state.epoch ?? last} lastEpoch=${last} />
  </section>`;
}
