// A fit's figures as [name, text] pairs, each named for the rows that it was measured on.

import { count, number, percent } from "../format.js";

const SETS = [
  ["cross_validation", "Cross-validated"],
  ["validation", "Validation"],
  ["train", "Training"],
];

/** The sets of rows that were measured, with the held-out ones first. */
export const measured = (metrics) =>
  SETS.filter(([key]) => metrics[key]).map(([key, name]) => ({
    ...metrics[key],
    name,
    heldOut: key !== "train",
  }));

export const rowsOf = ({ name, rows }) => `${count(rows)} ${name.toLowerCase()} rows`;

const fact = (name, value, format) => value != null && [name, format(value)];
const short = (value) => number(value, 3);

// By task: the figure that every set shows, and those that follow it for the first set.
const FIGURES = {
  classify: {
    main: (set) => fact(`${set.name} accuracy`, set.accuracy, percent),
    more: (set) => [
      fact("Baseline: the largest class", set.baseline, percent),
      fact("Balanced accuracy", set.balanced_accuracy, percent),
      fact("AUC", set.auc, short),
      fact("F1", set.f1, short),
    ],
  },
  regress: {
    main: (set) => fact(`${set.name} RMSE`, set.rmse, number),
    more: ({ rmse, mae, r2 }) => [
      r2 !== null && r2 < 1 && ["Baseline: the mean", number(rmse / Math.sqrt(1 - r2))],
      fact("R²", r2, short),
      fact("Mean absolute error", mae, number),
    ],
  },
  novelty: {
    main: (set) => fact(`${set.name} outliers`, set.outlier_share, percent),
    more: () => [],
  },
};

export const headline = (task, set) => FIGURES[task].main(set);

export const quality = (task, set) =>
  [headline(task, set), ...FIGURES[task].more(set)].filter(Boolean);

function range(values, format) {
  const ends = [Math.min(...values), Math.max(...values)];
  return [...new Set(ends.map((value) => format(value)))].join(" to ");
}

export function geometry({ task, model, separators: shown, state }) {
  const separators = model && !state.between ? model.separators : shown;
  if (!separators.length) return [];
  const isLinear = separators[0].bias !== null;
  const widths = separators.filter(({ margin }) => margin).map(({ margin }) => 2 * margin);
  const support = separators.map(({ n_support }) => n_support);
  return [
    task === "regress"
      ? ["Tube height", number(widths[0] ?? 0)]
      : isLinear && ["Margin width", widths.length ? range(widths, number) : "none"],
    model?.kind !== "perceptron" && [
      separators.length > 1 ? "Support, each pair" : "Support vectors",
      range(support, count),
    ],
  ].filter(Boolean);
}

/** The duality gap bounds how far the fit is from the true optimum. A perceptron has none. */
export function certificate({ solver }) {
  if (solver?.duality_gap == null) return [];
  return [
    ["Certificate", solver.converged ? "✓ optimal" : "✗ not converged"],
    ["Duality gap", number(solver.duality_gap, 2)],
    ["Objective", number(solver.objective, 6)],
    ["Solved in", `${number(1000 * solver.seconds, 2)} ms`],
  ];
}
