// Where a scene's rows go, in the cases that the API's own coordinates do not settle.

const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/** The scene's points and separators, numbered and placed as the page needs them. */
export function placeRows(scene) {
  const { view, records, surface } = scene;
  if (!view) return {};
  // The API counts the rows that it was sent; edits count those of the stored dataset.
  const numbers = records && [...records.keys()];
  const renumber = (each) => (numbers ? { ...each, row: numbers[each.row] } : each);
  // A novelty detector's rows have no label, and are shown by its verdict.
  const labelled = (each) => ({ ...each, label: each.label ?? each.prediction });
  const place = (each) => (view.y.name === null ? inLane(each, scene) : each);

  const unfitted = records && view.plane === "features" && !surface;
  const points = unfitted ? ownPoints(scene) : scene.points.map(renumber);
  const separators = scene.separators.map((separator) => ({
    ...separator,
    support_vectors: separator.support_vectors.map(renumber),
  }));
  return { points: points.map(labelled).map(place), separators };
}

/** With no fit, edited rows are drawn from the page's own copy, so they can still be dragged. */
function ownPoints({ records, label, view, classes }) {
  const coordinate = (record, { name }) => (name === null ? 0 : record[name]);
  return [...records]
    .map(([row, record]) => ({
      row,
      label: record[label],
      point: [coordinate(record, view.x), coordinate(record, view.y)],
    }))
    .filter((each) => each.point.every(Number.isFinite) && classes.includes(each.label));
}

/** With one feature, all rows would share a line. Each class gets a lane, and is spread over it. */
function inLane(each, { view: { y }, classes }) {
  const spread = ((each.row * GOLDEN_RATIO) % 1) - 0.5;
  const share = (classes.indexOf(each.label) + 1 + 0.6 * spread) / (classes.length + 1);
  return { ...each, point: [each.point[0], y.min + share * (y.max - y.min)] };
}
