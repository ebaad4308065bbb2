// The task, the learner and their settings. The rarer ones are folded away.

import { KERNELS, TASKS } from "../format.js";
import { canBeHard, isHard } from "../requests.js";
import { DEFAULT_VIEW, NO_TASK_SETTINGS, revise, sameSubject, state, update } from "../state.js";
import { html } from "../ui.js";
import { columnOptions } from "./data.js";
import { Check, Menu, NumberField, Segments, Slider } from "./fields.js";

const LEARNERS = Object.entries({ svm: "SVM", perceptron: "Perceptron" });
const ACTIVATIONS = [
  [null, "Sigmoid"],
  ["step", "Step"],
];
const SCALINGS = [
  [null, "Default"],
  ["none", "None"],
  ["auto", "Numbers only"],
  ["standard", "Standard"],
  ["minmax", "Min–max"],
];

/** The task that was chosen, or else the one that the API took the label to mean. */
const taskOf = (scene) =>
  state.task ?? (sameSubject(scene.state, state) ? scene.task : null) ?? "classify";

function setTask(task) {
  // A frontier goes around the rows, which a straight line cannot do.
  const kernel = task === "novelty" ? "rbf" : state.kernel;
  revise({ ...DEFAULT_VIEW, ...NO_TASK_SETTINGS, task, kernel, learner: "svm" });
}

const setLearner = (learner) => revise({ ...DEFAULT_VIEW, x: state.x, y: state.y, learner });

const setKernel = (kernel) =>
  revise({ kernel, ...(state.plane === "normal" && { plane: null, bounds: null }) });

export function Learner({ scene }) {
  const task = taskOf(scene);
  return html`
    <h2 id="learner-title">Learner</h2>
    <${Segments} name="task" title="Task" options=${Object.entries(TASKS)} value=${task} set=${setTask} />
    ${task === "classify" &&
    html`<${Segments} name="learner" title="Learner" options=${LEARNERS} set=${setLearner} />`}
    ${state.learner === "svm" ? html`<${Svm} task=${task} />` : html`<${Perceptron} />`}
    <${MoreSettings} task=${task} scene=${scene} />
  `;
}

const Svm = ({ task }) => html`
  <${Segments} name="kernel" title="Kernel" options=${Object.entries(KERNELS)} set=${setKernel} />
  ${task === "novelty"
    ? html`<${Slider} name="nu" title="Share of outliers (nu)" min="-3" max="0" value=${state.nu ?? 0.05} />`
    : html`<${Cost} task=${task} />`}
  ${state.kernel !== "linear" && html`<${Gamma} />`}
  ${state.kernel === "poly" &&
  html`<div class="pair">
    <${NumberField} name="degree" title="Degree" min="1" />
    <${NumberField} name="coef0" title="Constant" step="any" />
  </div>`}
  ${task === "regress" &&
  html`<${NumberField} name="epsilon" title="Error that costs nothing (epsilon)" min="0" step="any" />`}
`;

function Cost({ task }) {
  const hard = isHard(state);
  const setHard = (hard) => revise({ hard });
  return html`<${Slider} name="C" title="C" min="-3" max="4" text=${hard && "∞"} disabled=${hard}>
    ${canBeHard({ ...state, task }) &&
    html`<${Check} title="Hard margin" checked=${state.hard} set=${setHard} />`}
  <//>`;
}

function Gamma() {
  const [isAutomatic, value] = [state.gamma === null, state.gamma ?? 0.5];
  const setAutomatic = (automatic) => revise({ gamma: automatic ? null : value });
  const text = isAutomatic && "scale";
  return html`<${Slider} name="gamma" title="Gamma" min="-3" max="2" value=${value} text=${text}>
    <${Check} title="Automatic" checked=${isAutomatic} set=${setAutomatic} />
  <//>`;
}

// The epochs are those of the next run, which may go on from the model on the screen.
const Perceptron = () => html`
  <${Menu} name="activation" title="Activation" options=${ACTIVATIONS} />
  <div class="pair">
    <${NumberField} name="learning_rate" title="Learning rate" min="0" step="any" />
    <${NumberField} name="epochs" title="Epochs" min="1" set=${(epochs) => update({ epochs })} />
  </div>
`;

function MoreSettings({ task, scene }) {
  const columns = [[null, "None"], ...columnOptions(scene)];
  return html`<details id="more-settings">
    <summary>More settings</summary>
    <div class="pair">
      ${state.learner === "perceptron" &&
      html`<${NumberField} name="minibatch_size" title="Minibatch" min="1" />
        <${NumberField} name="weight_decay" title="Weight decay" min="0" step="any" />`}
      <${Menu} name="scale" title="Scaling" options=${SCALINGS} />
      <${NumberField} name="validation_fraction" title="Share held out" min="0" max="0.9" step="any" />
      <${NumberField} name="folds" title="Folds" min="2" max="100" placeholder="none" />
      ${task === "classify" && html`<${ClassWeights} />`}
      <${Menu} name="group" title="Keep together by" options=${columns} />
      <${Menu} name="time" title="Order in time by" options=${columns} />
      <${Menu} name="weight" title="Weigh rows by" options=${columns} />
    </div>
  </details>`;
}

/** A weight for each class can come with a saved model, and is then one more choice. */
function ClassWeights() {
  const isOwn = state.class_weight instanceof Object;
  const options = [[null, "Equal"], ["balanced", "Balanced"], ...(isOwn ? [["own", "As saved"]] : [])];
  const value = isOwn ? "own" : state.class_weight;
  return html`<${Menu} name="class_weight" title="Class weights" options=${options} value=${value} />`;
}
