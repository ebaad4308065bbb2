// Why the chosen row gets its answer: what each feature adds, and the least change that turns it.

import { pathOf } from "../api.js";
import { colourOf } from "../draw/marks.js";
import { count, number, rivalsIn, shorten } from "../format.js";
import { Problem, inPageTerms } from "../problem.js";
import { update } from "../state.js";
import { html, useAnswer, useEffect, useRef } from "../ui.js";
import { cellsAt } from "./edits.js";

const MOST_LISTED = 8;
const ROUNDING = 1e-9; // a smaller share of the largest contribution is shown as 0
const UNREADABLE =
  "This row's values cannot be read, so it cannot be explained. That takes the full key, and " +
  "the dataset that the model was trained on.";
const EARLIER_EPOCH = "Only the finished model can be explained. Go to the last epoch.";

/** The chosen `point`, with its `explanation` and the end of its `arrow`, or what is in the way. */
export function useWhy(scene) {
  const { model, state, metrics, isLive } = scene;
  const point = metrics && !isLive && scene.points.find(({ row }) => row === state.selected);
  const isFinal = state.epoch === null;
  const { record, unreadable, error: unread } = useRecord(scene, model && point);
  const call = point && isFinal && (model ? ofModel(model, record) : ofPreview(scene, point));
  const { answer, error } = useAnswer(call || null);
  const explanation = model ? answer?.items[0] : answer?.explanation;
  return {
    point,
    explanation,
    arrow: explanation?.nearest && arrowEnd(scene, point, explanation),
    obstacle: isFinal ? unreadable && UNREADABLE : EARLIER_EPOCH,
    error: error ?? unread,
  };
}

const ofModel = ({ id }, record) =>
  record && { method: "POST", path: pathOf("models", id, "explain"), body: { records: [record] } };

/** The API counts the rows that it is sent. */
function ofPreview({ call, records }, { row }) {
  const explain = records ? [...records.keys()].indexOf(row) : row;
  return { ...call, query: { ...call.query, explain } };
}

const rowInDataset = ({ row }) => (row < 0 ? -1 - row : row);

/** A row of a saved model. If the axes are all its features, its place says all there is to know. */
function useRecord(scene, point) {
  const { model, view, records, dataset } = scene;
  const isAllInSight = view?.plane === "features" && view.exact;
  const record = point && (isAllInSight ? cellsAt(scene, point.point) : records?.get(point.row));
  const id = point && (point.row < 0 ? model.params.validation_dataset : model.dataset_id);
  // The page has no dataset at all if its key may not read them.
  const canRead = point && !record && id && dataset;
  const query = { cursor: point && rowInDataset(point), limit: 1 };
  const { answer, error } = useAnswer(canRead ? { path: pathOf("datasets", id, "rows"), query } : null);
  const isGone = [403, 404].includes(error?.status);
  return {
    record: record || answer?.items[0],
    unreadable: Boolean(point) && !record && (!canRead || isGone),
    error: isGone ? null : error,
  };
}

/** Where the nearest record is. Off a slice only its score is known, so the arrow is level. */
function arrowEnd({ view, classes }, { point: [x, y] }, { nearest, score }) {
  if (view.plane !== "features") {
    return classes.length === 2 && score ? [(x * nearest.score) / score, y] : null;
  }
  const moved = ({ name }) => nearest.changes.find(({ feature }) => feature === name)?.to;
  const [toX, toY] = [moved(view.x), moved(view.y)];
  return toX === undefined && toY === undefined ? null : [toX ?? x, toY ?? y];
}

export function Why({ scene, why: { point, explanation, obstacle, error } }) {
  const panel = useRef();
  const isAnswered = Boolean(explanation || obstacle || error);
  const revealed = useRef(null); // the page scrolls once for a row, and not at each refit
  useEffect(() => {
    if (point && isAnswered && revealed.current !== point.row) {
      revealed.current = point.row;
      panel.current.scrollIntoView({ block: "nearest" });
    }
    if (!point) revealed.current = null;
  });
  if (!point) return null;
  return html`<div ref=${panel} id="why" role="region" aria-labelledby="why-title">
    <div class="heading">
      <h3 id="why-title" aria-live="polite">${verdict(scene, point, explanation)}</h3>
      <button onClick=${() => update({ selected: null })}>Close</button>
    </div>
    <${Problem} error=${error} />
    ${obstacle && html`<p>${obstacle}</p>`}
    ${!isAnswered && html`<p>Working out why…</p>`}
    ${explanation &&
    html`<${Nearest} scene=${scene} explanation=${explanation} />
      <${Contributions} scene=${scene} explanation=${explanation} />`}
  </div>`;
}

const written = (value, digits) =>
  typeof value === "number" ? number(value, digits) : shorten(String(value ?? "missing"), 40);

function verdict({ task }, point, explanation) {
  const name = `${point.row < 0 ? "Held-out row" : "Row"} ${count(rowInDataset(point) + 1)}`;
  const say = task === "regress" ? written : (label) => `“${label}”`;
  const predicted = explanation ? (explanation.label ?? explanation.value) : point.prediction;
  if (predicted === undefined) return name;
  if (task === "novelty") return `${name} is an ${predicted}`;
  return `${name} is labelled ${say(point.label)}, and predicted as ${say(predicted)}`;
}

function Nearest({ scene: { task, view }, explanation: { nearest, reason } }) {
  if (task === "regress") return null;
  if (!nearest) return html`<p id="nearest">${inPageTerms(reason)}</p>`;
  const { changes, label } = nearest;
  const listed = changes.slice(0, MOST_LISTED).map(changeInWords);
  const others = changes.length - listed.length;
  if (others) listed.push(`${count(others)} more changed a little`);
  const isPartial =
    view.plane === "features" && changes.some(({ feature }) => Object.hasOwn(view.fixed, feature));
  return html`<p id="nearest">
    It would be predicted as <b>“${String(label)}”</b> with ${new Intl.ListFormat("en").format(listed)}.
    ${isPartial && " The picture shows only the changes along its axes."}
  </p>`;
}

/** With enough digits to tell the two values apart. */
function changeInWords({ feature, from, to }) {
  const digits = [4, 6, 9].find((each) => written(from, each) !== written(to, each)) ?? 17;
  return `${feature} set to ${written(to, digits)} instead of ${written(from, digits)}`;
}

function Contributions({ scene: { classes }, explanation }) {
  const { contributions, base, score } = explanation;
  const listed = contributions.filter(({ feature }) => feature !== null).slice(0, MOST_LISTED);
  const bars = listed.map(({ feature, value, contribution }) => [
    `${feature}: ${written(value)}`,
    contribution,
  ]);
  if (listed.length < contributions.length) {
    bars.push(["all the rest", bars.reduce((rest, [, part]) => rest - part, score - base)]);
  }
  const longest = Math.max(...bars.map(([, part]) => Math.abs(part))) || 1;
  const [less, more] = rivalsIn(explanation, classes);
  const style = (part) => ({
    "--share": `${Math.abs(part) / longest}`,
    background: colourOf(Math.max(classes.indexOf(part < 0 ? less : more), 0)),
  });
  function bar([name, exact]) {
    const part = Math.abs(exact) < ROUNDING * longest ? 0 : exact;
    return html`<li>
      <span>${name}</span>
      <span class=${part < 0 ? "bar less" : "bar more"} style=${style(part)}></span>
      <span>${part > 0 && "+"}${number(part, 3)}</span>
    </li>`;
  }
  return html`<ul id="contributions">${bars.map(bar)}</ul>
    <small>
      These take the ${classes.length ? "score" : "prediction"} from ${number(base)}, for an average
      row, to ${number(score)}.${classes.length > 0 && ` Plus favours “${more}”, and minus “${less}”.`}
    </small>`;
}
