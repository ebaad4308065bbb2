// A perceptron in training has no model to ask for geometry, but its progress events hold its
// weights. With a view's `origin` and `axes`, they are enough to draw it.

const RESOLUTION = 120;

const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
const spread = ({ min, max }) =>
  Array.from({ length: RESOLUTION }, (_, i) => min + ((max - min) * i) / (RESOLUTION - 1));

/** The scene's points, under the lines and surface of these weights. */
export function withWeights(scene, { weights, biases }) {
  const { view, classes } = scene;
  if (view?.origin?.length !== weights[0].length) return scene;
  // In the view, a unit's score is a x + b y + c.
  const units = weights.map((w, unit) => ({
    a: dot(w, view.axes[0]),
    b: dot(w, view.axes[1]),
    c: dot(w, view.origin) + biases[unit],
  }));
  const separators = units.map((unit, i) => ({
    negative: units.length > 1 ? null : classes[0],
    positive: classes[units.length > 1 ? i : 1],
    boundary: boundary(unit, view),
    margin_negative: [],
    margin_positive: [],
  }));
  return { ...scene, separators, surface: surface(units, view, classes), isLive: true };
}

/** The line from side to side, or from top to bottom if it is steep. The plot clips the rest. */
function boundary({ a, b, c }, { x, y }) {
  if (!a && !b) return [];
  const steep = Math.abs(a) * (x.max - x.min) > Math.abs(b) * (y.max - y.min);
  return steep
    ? [[y.min, y.max].map((at) => [-(b * at + c) / a, at])]
    : [[x.min, x.max].map((at) => [at, -(a * at + c) / b])];
}

function surface(units, view, classes) {
  const [xs, ys] = [spread(view.x), spread(view.y)];
  const scores = ys.map((y) => xs.map((x) => units.map(({ a, b, c }) => a * x + b * y + c)));
  const eachCell = (read) => scores.map((row) => row.map((cell) => read(cell, Math.max(...cell))));
  return {
    classes,
    values: eachCell((_, top) => 1 / (1 + Math.exp(-top))),
    regions: eachCell((cell, top) => (cell.length > 1 ? cell.indexOf(top) : Number(top > 0))),
  };
}
