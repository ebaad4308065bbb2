// What it means to move a row across a plane whose axes are not features: its numbers change as
// they do from row to row among its neighbours. On a flat plane of numbers, that moves it exactly.

const NEIGHBOURS = 40;
const RIDGE = 1e-9; // keeps an axis on which the neighbours do not differ from dividing by zero

const sum = (items, term) => items.reduce((total, each) => total + term(each), 0);

/** For each feature, its least-squares change for a unit `across` and `up`. Rows are {record, point}. */
export function directionsAt(own, rows, features) {
  const names = features.filter((name) => Number.isFinite(own.record[name]));
  // A gap counts as no difference.
  const differences = rows.map(({ record, point }) => ({
    x: point[0] - own.point[0],
    y: point[1] - own.point[1],
    cells: names.map((name) => (record[name] ?? own.record[name]) - own.record[name]),
  }));
  const near = nearest(differences, names);
  const xx = (1 + RIDGE) * sum(near, ({ x }) => x * x) || 1;
  const yy = (1 + RIDGE) * sum(near, ({ y }) => y * y) || 1;
  const xy = sum(near, ({ x, y }) => x * y);
  const determinant = xx * yy - xy * xy;
  return names.map((name, i) => {
    const withX = sum(near, ({ x, cells }) => x * cells[i]);
    const withY = sum(near, ({ y, cells }) => y * cells[i]);
    return {
      name,
      across: (yy * withX - xy * withY) / determinant,
      up: (xx * withY - xy * withX) / determinant,
    };
  });
}

/** The smallest differences, with each feature measured against its own spread. */
function nearest(differences, names) {
  const spreads = names.map((_, i) => sum(differences, ({ cells }) => cells[i] ** 2) || 1);
  const size = (cells) => cells.reduce((total, cell, i) => total + cell ** 2 / spreads[i], 0);
  return differences
    .map((each) => ({ ...each, size: size(each.cells) }))
    .filter(({ size }) => size > 0)
    .sort((a, b) => a.size - b.size)
    .slice(0, NEIGHBOURS);
}
