// The settings. Each named control reads and writes the field of the state that shares its name.

import { $, reveal } from "../dom.js";
import { learnerName, number, shorten } from "../format.js";
import { DEFAULT_DATA, DEFAULT_LEARNER, DEFAULT_VIEW, revise, state, watch } from "../state.js";

const controls = $("settings").querySelectorAll("[name]");

function read({ name, type, value, checked }) {
  if (type === "checkbox") return checked;
  if (type === "range") return Number((10 ** value).toPrecision(2)); // sliders are logarithmic
  if (value === "") return DEFAULT_LEARNER[name] ?? null;
  return type === "number" ? Number(value) : value;
}

function write(control, value) {
  if (control.type === "checkbox") control.checked = value;
  else if (control.type === "radio") control.checked = control.value === value;
  else if (control.type === "range") writeSlider(control, value);
  else if (control !== document.activeElement) control.value = value ?? "";
}

function writeSlider(slider, value) {
  const hard = slider.name === "C" && state.hard && state.kernel === "linear";
  const text = hard ? "∞" : value === null ? "scale" : number(value, 3);
  slider.disabled = hard;
  slider.value = Math.log10(value ?? 0.5);
  slider.ariaValueText = $(`${slider.name}-value`).textContent = text;
}

/** What else has to change with a field, because it would no longer make sense. */
function consequences(name) {
  if (name in DEFAULT_DATA) return { edits: null, bounds: null };
  if (name === "learner") return { ...DEFAULT_VIEW, x: state.x, y: state.y };
  if (name === "kernel" && state.plane === "normal") return { plane: null, bounds: null };
  return {};
}

for (const control of controls) {
  const { name, type } = control;
  const apply = () => revise({ ...consequences(name), [name]: read(control) });
  control.addEventListener(type === "range" ? "input" : "change", apply);
}

$("auto-gamma").onchange = ({ target }) =>
  revise({ gamma: target.checked ? null : read($("gamma")) });

watch(() => {
  for (const control of controls) write(control, state[control.name]);
  $("auto-gamma").checked = state.gamma === null;
  reveal({
    svm: state.learner === "svm",
    perceptron: state.learner === "perceptron",
    linear: state.kernel === "linear",
    curved: state.kernel !== "linear",
    poly: state.kernel === "poly",
  });
});

export function showLearner({ dataset, model }) {
  const suggestion = `${learnerName(state.learner, state.kernel)} on ${dataset?.name ?? "my data"}`;
  // A model's name stands in URLs, so it cannot hold a slash.
  $("model-name").placeholder = model?.name ?? shorten(suggestion.replaceAll("/", "-"), 100);
}
