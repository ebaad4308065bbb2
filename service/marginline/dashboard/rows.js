// Where a scene's rows go, in the cases that the API's own coordinates do not settle.

const MOST_ADDED_SUPPORT = 2000;
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/** The scene's points and separators, numbered and placed as the page needs them. */
export function placeRows(scene) {
  const { view, records, surface } = scene;
  if (!view) return {};
  // The API counts the rows that it was sent; edits count those of the stored dataset.
  const numbers = records && [...records.keys()];
  // Rows held out in a dataset of their own count down from -1, so that no number has two rows.
  const isForeign = ({ split }) => split === "validation" && scene.model?.params.validation_dataset;
  function renumber(each) {
    if (isForeign(each)) return { ...each, row: -1 - each.row };
    return numbers ? { ...each, row: numbers[each.row] } : each;
  }
  // A novelty detector's rows have no label, and are shown by its verdict.
  const labelled = (each) => ({ ...each, label: each.label ?? each.prediction });
  const place = (each) => (view.y.name === null ? inLane(each, scene) : each);

  const unfitted = records && view.plane === "features" && !surface;
  const sample = unfitted ? ownPoints(scene, records) : scene.points.map(renumber);
  const separators = scene.separators.map((separator) => ({
    ...separator,
    support_vectors: separator.support_vectors.map(renumber),
  }));
  const isWhole = unfitted || sample.length === scene.total;
  const points = isWhole ? sample : [...sample, ...beyond(sample, { ...scene, separators })];
  return { points: points.map(labelled).map(place), separators };
}

/** The rows that must be seen though the sample lacks them: the user's own, and support vectors. */
function beyond(sample, scene) {
  const { records, separators, state, task, view } = scene;
  const seen = new Set(sample.map(({ row }) => row));
  const isNew = ({ row }) => !seen.has(row) && seen.add(row);
  const verdict = ({ role }) => (role === "outside" ? "outlier" : "inlier");
  const vectors = separators
    .flatMap((separator) => separator.support_vectors)
    .filter(isNew)
    .filter(({ row }, i) => i < MOST_ADDED_SUPPORT || isEdited(state, row))
    .map((each) => ({ ...each, split: "train", ...(task === "novelty" && { label: verdict(each) }) }));
  const edited = [...(records ?? [])].filter(([row]) => isEdited(state, row));
  const own = view.plane === "features" ? ownPoints(scene, edited).filter(isNew) : [];
  return [...vectors, ...own].map((each) => ({ ...each, beyondSample: true }));
}

const isEdited = ({ edits }, row) => Boolean(edits?.[row]);

/** Rows of the page's own copy, placed in a slice. A novelty detector's have no verdict here. */
function ownPoints({ label, view, classes, task, state }, records) {
  const isClassifier = (task ?? state.task ?? "classify") === "classify" && classes.length > 0;
  const shown = state.between?.length > 1 ? state.between : classes;
  const coordinate = (record, { name }) => (name === null ? 0 : record[name]);
  return [...records]
    .map(([row, record]) => ({
      row,
      label: isClassifier ? record[label] : null,
      point: [coordinate(record, view.x), coordinate(record, view.y)],
    }))
    .filter(({ point }) => point.every(Number.isFinite))
    .filter(({ label }) => !isClassifier || shown.includes(label));
}

/** With one feature, all rows would share a line. Each class gets a lane, and is spread over it. */
function inLane(each, { view: { y }, classes }) {
  const spread = ((each.row * GOLDEN_RATIO) % 1) - 0.5;
  const share = (classes.indexOf(each.label) + 1 + 0.6 * spread) / (classes.length + 1);
  return { ...each, point: [each.point[0], y.min + share * (y.max - y.min)] };
}
