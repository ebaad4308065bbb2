// How good the fit is: accuracy, margin, certificate and confusion matrix.

import { $, html, reveal } from "../dom.js";
import { count, number, percent, shorten } from "../format.js";

export function showReport(scene) {
  const { metrics, model, state } = scene;
  reveal({ fitted: metrics && !state.job, saved: model });
  if (!metrics) return;
  $("report-title").textContent = state.epoch === null ? "Fit" : "Fit at the last epoch";
  const facts = [...figures(scene), ...geometry(scene), ...certificate(scene)].filter(Boolean);
  $("facts").replaceChildren(
    ...facts.flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]),
  );
  $("confusion").hidden = scene.task !== "classify" || !metrics.train;
  if (!$("confusion").hidden) $("confusion").replaceChildren(confusion(scene));
}

// By task: the metric's name on the page and in the API, and its format.
const FIGURES = {
  classify: ["accuracy", "accuracy", percent],
  regress: ["RMSE", "rmse", number],
  novelty: ["outliers", "outlier_share", percent],
};

function figures({ task, metrics: { train, validation } }) {
  const [name, metric, format] = FIGURES[task];
  return [
    train && [`Training ${name}`, format(train[metric])],
    validation && [`Validation ${name}`, format(validation[metric])],
  ];
}

function geometry({ task, model, separators: shown, state }) {
  const separators = model && !state.between ? model.separators : shown;
  if (!separators.length) return [];
  const isSvm = model?.kind !== "perceptron";
  const isLinear = separators[0].bias !== null;
  const widths = separators.filter(({ margin }) => margin).map(({ margin }) => 2 * margin);
  const support = separators.map(({ n_support }) => n_support);
  const range = (values, format) =>
    [...new Set([Math.min(...values), Math.max(...values)].map((value) => format(value)))].join(
      " to ",
    );
  return [
    task === "regress"
      ? ["Tube height", number(widths[0] ?? 0)]
      : isLinear && ["Margin width", widths.length ? range(widths, number) : "none"],
    isSvm && [
      separators.length > 1 ? "Support, each pair" : "Support vectors",
      range(support, count),
    ],
  ];
}

/** The duality gap bounds how far the fit is from the true optimum. A perceptron has none. */
function certificate({ solver }) {
  if (solver?.duality_gap == null) return [];
  const verdict = solver.converged
    ? html("span", { class: "good" }, "✓ optimal")
    : html("span", { class: "bad" }, "✗ not converged");
  return [
    ["Certificate", verdict],
    ["Duality gap", number(solver.duality_gap, 2)],
    ["Objective", number(solver.objective, 6)],
    ["Solved in", `${number(1000 * solver.seconds, 2)} ms`],
  ];
}

function confusion({ metrics, classes }) {
  const matrix = (metrics.validation ?? metrics.train).confusion_matrix;
  const heading = (scope, i) =>
    html("th", { scope, title: classes[i] }, shorten(String(classes[i]), 12));
  const row = (counts, actual) => {
    const total = counts.reduce((sum, rows) => sum + rows, 0);
    const cells = counts.map((rows, predicted) => {
      const cell = html("td", { class: actual === predicted ? "right" : "wrong" }, count(rows));
      cell.style.setProperty("--share", rows && 0.15 + (0.85 * rows) / total);
      return cell;
    });
    return html("tr", {}, heading("row", actual), ...cells);
  };
  return html(
    "table",
    {},
    html(
      "caption",
      {},
      `${metrics.validation ? "Validation" : "Training"} rows: true ↓, predicted →`,
    ),
    html("tr", {}, html("td", {}), ...classes.map((_, i) => heading("col", i))),
    ...matrix.map(row),
  );
}
