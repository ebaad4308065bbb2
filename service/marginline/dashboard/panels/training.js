// The actions that make a model. Each starts a job.

import { MOST_EDITABLE_ROWS, candidateColumns, datasetOf, withoutNulls } from "../data.js";
import { percent } from "../format.js";
import { run, startJob } from "../jobs.js";
import { FIELDS_FOR } from "../requests.js";
import { state } from "../state.js";
import { html, useState } from "../ui.js";

/** Tuning with no settings. A curved boundary is tried too, where that is quick and may help. */
async function findModel(named) {
  const asked = state;
  const dataset = await datasetOf(asked);
  if (asked.data !== state.data) return;
  const hasText = candidateColumns(dataset, asked).some(({ type }) => type === "text");
  const kernel = dataset.rows <= MOST_EDITABLE_ROWS && !hasText ? ["linear", "rbf"] : "linear";
  await startJob("svm/tune", withoutNulls({ task: asked.task, kernel, ...named }));
}

export function Actions({ scene }) {
  // A name means its newest model, so one that was typed for other data must not carry over.
  const [typed, setTyped] = useState({});
  const name = typed.data === state.data ? typed.name : "";
  const named = name.trim() ? { name: name.trim() } : {};
  const isSaved = state.model && (!named.name || named.name === scene.model?.name);
  const [isSvm, canTune] = [state.learner === "svm", state.task !== "novelty"];
  const starter = (route) => () => startJob(route, { ...FIELDS_FOR[route](state), ...named });
  const resume = () =>
    startJob("perceptron/train", {
      resume: state.model,
      epochs: state.epochs,
      name: named.name ?? scene.model.name,
    });
  const progress = run?.latest ? ` ${percent(run.latest.progress)}` : "";
  return html`
    <label>
      Model name
      <input
        id="model-name"
        autocomplete="off"
        placeholder="Named after its learner and data"
        value=${name}
        onInput=${({ target }) => setTyped({ name: target.value, data: state.data })}
      />
    </label>
    <div id="actions" class="buttons">
      ${canTune &&
      html`<${Start} id="find" class="primary" start=${() => findModel(named)}
        title="Try many settings, score each on rows that it has not seen, and save the best">
        ${state.job ? `Working…${progress}` : "Find a good model"}
      <//>`}
      ${isSvm
        ? html`<${Start} id="save" class=${canTune ? "" : "primary"} start=${starter("svm/fit")} isDone=${isSaved}>Save model<//>`
        : html`<${Start} id="train" start=${starter("perceptron/train")}>Train<//>`}
      ${isSvm &&
      canTune &&
      html`<${Start} id="tune" start=${starter("svm/tune")}
        title="Choose C and gamma for these settings, and save the best model">Tune<//>`}
      ${scene.history &&
      scene.state.model === state.model &&
      html`<${Start} id="resume" start=${resume}>Train more<//>`}
    </div>
  `;
}

/** It keeps the focus while it is unavailable, which a disabled button would not. */
function Start({ start, isDone, children, ...attributes }) {
  const isUnavailable = Boolean(state.job || isDone);
  // A quick job can be over between the two halves of a double click.
  const click = ({ detail }) => !isUnavailable && detail < 2 && start();
  return html`<button ...${attributes} aria-disabled=${isUnavailable} onClick=${click}>
    ${children}
  </button>`;
}
