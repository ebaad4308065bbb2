// Everything that decides what is on the screen. It lives in the URL, so any view can be shared.

const text = (initial = null) => ({ initial, read: String, write: String });
const choice = (...choices) => ({
  ...text(choices[0]),
  read: (written) => (choices.includes(written) ? written : choices[0]),
});
const typed =
  (fits) =>
  (initial = null) => ({
    initial,
    write: JSON.stringify,
    read(written) {
      try {
        const value = JSON.parse(written);
        return fits(value) ? value : initial;
      } catch {
        return initial;
      }
    },
  });
const number = typed(Number.isFinite);
const flag = typed((value) => typeof value === "boolean");
const list = typed(Array.isArray);
const object = typed((value) => value instanceof Object);
const weights = typed((value) => value === "balanced" || value instanceof Object);

// Null leaves the choice to the API.
const DATA = {
  data: text("fixed_covariance"), // a generator, a dataset's id, or "drawn"
  rows: number(),
  noise: number(),
  label: text(),
  features: list(),
  include: list(),
  exclude: list(),
  group: text(),
  time: text(),
  weight: text(),
  // No control sets these two. They stay as a saved model had them when its settings are changed.
  missing: text(),
  seed: number(),
  task: text(),
  epsilon: number(),
  nu: number(),
  class_weight: weights(),
  threshold: object(), // as a request states it
  edits: object(), // by row number: the cells that changed, or null for a removed row
};
const LEARNER = {
  learner: choice("svm", "perceptron"),
  kernel: choice("linear", "rbf", "poly"),
  C: number(1),
  hard: flag(false),
  gamma: number(),
  degree: number(3),
  coef0: number(1),
  activation: text(),
  learning_rate: number(),
  epochs: number(50),
  minibatch_size: number(10),
  weight_decay: number(0),
  scale: text(),
  validation_fraction: number(),
  folds: number(),
};
const VIEW = {
  plane: text(),
  x: text(),
  y: text(),
  at: object(), // held values, by feature
  between: list(), // the classes whose lines are drawn
  bounds: list(), // x_min, x_max, y_min, y_max
  selected: number(), // the row whose prediction is explained
};
const SAVED = {
  model: text(),
  epoch: number(),
  playing: flag(false), // through the epochs
  job: text(), // the one whose model is to be opened here
};
const FIELDS = { ...DATA, ...LEARNER, ...VIEW, ...SAVED };

const initial = (fields) =>
  Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, field.initial]));

export const DEFAULT_DATA = initial(DATA);
export const DEFAULT_LEARNER = initial(LEARNER);
export const DEFAULT_VIEW = initial(VIEW);

/** These belong to one task on one label. */
export const NO_TASK_SETTINGS = { epsilon: null, nu: null, class_weight: null, threshold: null };

/** Replaced, never mutated: a copy of the reference is a snapshot. */
export let state = fromUrl();

const listeners = [];
let urlTimer;

/** Call `listener` now, and after every change. */
export function watch(listener) {
  listeners.push(listener);
  listener();
}

export function update(changes) {
  state = { ...state, ...changes };
  // Browsers ration history calls, and a drag makes many changes a second.
  clearTimeout(urlTimer);
  urlTimer = setTimeout(writeUrl, 100);
  for (const listener of listeners) listener();
}

// A saved model, and the job that is making one, belong to the settings that they came from.
const UNSAVED = initial(SAVED);

/** Change the data or the learner. */
export const revise = (changes) => update({ ...changes, ...UNSAVED });

/** A change that the Back button undoes. */
export function navigate(changes) {
  writeUrl();
  history.pushState(null, "");
  update({ ...UNSAVED, ...changes });
  writeUrl();
}

const agreeOn = (names) => (one, other) =>
  names.every((name) => JSON.stringify(one[name]) === JSON.stringify(other[name]));

/** Whether two states show the same thing, if perhaps with other settings or from another side. */
export const sameSubject = agreeOn(["data", "rows", "noise", "label", "task", "learner", "model"]);

/** Whether two states would train the same model. */
export const sameTraining = agreeOn([...Object.keys({ ...DATA, ...LEARNER }), "model"]);

function fromUrl() {
  const written = new URLSearchParams(location.hash.slice(1));
  const read = ([name, field]) => [
    name,
    written.has(name) ? field.read(written.get(name)) : field.initial,
  ];
  return Object.fromEntries(Object.entries(FIELDS).map(read));
}

function writeUrl() {
  const changed = Object.entries(FIELDS)
    .filter(([name, field]) => state[name] !== field.initial && state[name] !== null)
    .map(([name, field]) => [name, field.write(state[name])]);
  const url = new URL(location);
  url.hash = new URLSearchParams(changed);
  history.replaceState(null, "", url);
}

addEventListener("popstate", () => update(fromUrl()));
