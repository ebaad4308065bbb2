// Numbers and names as people read them.

export function number(value, digits = 4) {
  const size = Math.abs(value);
  const rounded = Number(value.toPrecision(digits));
  const text = size && (size < 1e-4 || size >= 1e7) ? rounded.toExponential() : String(rounded);
  return text.replace("e+", "e").replaceAll("-", "−");
}

export const count = new Intl.NumberFormat("en").format;

export const percent = (share) => `${(100 * share).toFixed(1)}%`;

export const shorten = (text, most) =>
  text.length > most ? `${text.slice(0, most - 1).toWellFormed()}…` : text;

export const TASKS = { classify: "Classify", regress: "Regress", novelty: "Novelty" };
export const KERNELS = { linear: "Linear", rbf: "RBF", poly: "Polynomial" };

export const learnerName = (kind, kernel) =>
  kind === "svm" ? `${KERNELS[kernel]} SVM` : "Perceptron";

/** The classes for which an explanation's lower and higher scores speak. */
export const rivalsIn = ({ label, runner_up }, classes) =>
  classes.length > 2 ? [runner_up, label] : classes;

export const moment = (time) =>
  new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
