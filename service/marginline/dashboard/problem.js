// An error or a warning of the API, for someone who has this page and not its fields.

import { html } from "./ui.js";

// Advice that has to be put another way, since the page does the thing another way.
const ADVICE = [
  [/with \?decimal=point or \?decimal=comma/, "under Decimal mark"],
  [/with \?encoding=/, "under Encoding"],
  [/add \?header=true/, "set First row to Names when you upload it"],
  [/add \?header=false/, "set First row to Data when you upload it"],
  [/Send the data with \?dayfirst=true or \?dayfirst=false/, "Upload the file with a Date order"],
  [/with \?dayfirst=/, "under Date order when you upload it"],
  [/(upload)(?: it)? with \?type=.*?:category/i, "$1 the file again with category as its type"],
  [/Leave out \?type=/, "Set each type back to number"],
  [/name it in `include`/, "tick it under Features"],
  [/Train with it in `exclude`/, "Untick it under Features and train again"],
  [/Name the column to predict with `label`/, "Choose the column to predict under Label"],
  [/name (it|another) with `label`/, "choose $1 under Label"],
  [/Name another column with `label`/, "Choose another column under Label"],
  [/send "task": "regress" to \S+ or \/svm\/tune/, "set Task to Regress"],
  [/give \/svm\/fit the task "regress"/, "set Task to Regress"],
  [/set task to "classify"/, "set Task to Classify"],
  [/give `folds`/, "cross-validate"],
  [/, or with solver: "auto"/, ""],
  [/Use solver "auto"/, "Train it again"],
  [/with scale: "standard"/, "with Scaling set to Standard"],
  [/Set scale to "standard"/, "Set Scaling to Standard"],
  [/\(scale: "standard"\)/, "(set Scaling to Standard)"],
  [/use C: "hard"/, "tick Hard margin"],
  [/kernel "rbf"/, "the RBF kernel"],
  [/learning_rate, weight_decay or initial_weights/, "Learning rate or Weight decay"],
  [/ To get exactly the problem that you state, give C, scale or class_weight\./, ""],
  [/, and `missing` is "error"/, ", and this model fills no gaps"],
  [/, or train with `missing` set to "impute"/, ""],
  [/With no `dataset`/, "With no dataset"],
  [/Use `plane=score`/, "Choose the Score plane"],
  [/`plane=normal`/, "The normal plane"],
  [/`plane=score`/, "The score plane"],
  [/With `class`, choose/, "Under Lines, choose"],
  [/Hold fewer features with `at`/, "Hold fewer features"],
  [/`at` holds/, "The view holds"],
  [/(Drop `(?:class|epoch)`|Drop them, or drop `plane`)/, "Reset the view"],
  [/with PUT \/names\/\{name\}(.*) with DELETE \/names\/\{name\}/, "under Pin a name$1 there"],
];

// What the page calls each field. Any other loses only its underscores.
const CONTROLS = new Map([
  ["validation_fraction", "Share held out"],
  ["minibatch_size", "Minibatch"],
  ["coef0", "Constant"],
  ["scale", "Scaling"],
  ["include", "Features"],
  ["exclude", "Features"],
]);

const plain = (field) => CONTROLS.get(field) ?? field.replaceAll("_", " ");
const capital = (text) => text[0].toUpperCase() + text.slice(1);

// The API quotes the user's own names and cells, and those are matched only to be passed over.
const QUOTED = /(?<!\w)'[^']*'(?!\w)/.source;
const POINTER = /(?<=^|\. )[/?](\w+)(?:\/\S*)?(?=: )/.source;
const FIELD =
  /`(\w+)`|(?<![\w.-])((?:validation|minibatch|learning|weight|class|balanced|time)_[a-z]+)\b/.source;
const NAMES = new RegExp(`${QUOTED}|${POINTER}|${FIELD}`, "g");

export function inPageTerms(text) {
  const advised = ADVICE.reduce((said, [advice, ours]) => said.replace(advice, ours), text);
  return advised.replace(NAMES, (all, pointer, marked, bare) => {
    if (pointer) return capital(plain(pointer));
    return marked || bare ? plain(marked ?? bare) : all;
  });
}

export const Problem = ({ error }) =>
  error && html`<p class="notice error" role="alert">${inPageTerms(error.message)}</p>`;
