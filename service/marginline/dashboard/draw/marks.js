// Each class has a colour and a shape, so that colour is never the only cue.

import { html } from "../ui.js";

// After Okabe and Ito's palette for colour-blind readers, in tones that suit light and dark.
const COLOURS = [
  [31, 131, 200],
  [230, 143, 0],
  [0, 158, 115],
  [204, 121, 167],
  [213, 84, 20],
  [86, 190, 233],
  [184, 172, 30],
  [135, 135, 145],
];

// Outlines of about equal area, in units of a circle's radius.
const POLYGONS = [
  [
    [0, -1.4],
    [1.3, 0.9],
    [-1.3, 0.9],
  ],
  [
    [-0.9, -0.9],
    [0.9, -0.9],
    [0.9, 0.9],
    [-0.9, 0.9],
  ],
  [
    [0, -1.3],
    [1.3, 0],
    [0, 1.3],
    [-1.3, 0],
  ],
  [
    [0, 1.4],
    [1.3, -0.9],
    [-1.3, -0.9],
  ],
  [
    [-1.4, 0],
    [0.9, 1.3],
    [0.9, -1.3],
  ],
  [
    [1.4, 0],
    [-0.9, 1.3],
    [-0.9, -1.3],
  ],
];

export const rgbOf = (index) => COLOURS[index % COLOURS.length];

export const colourOf = (index) => `rgb(${rgbOf(index)})`;

// Short numbers are quicker to write and to parse, and there are thousands in each picture.
const tenths = (value) => Math.round(10 * value) / 10;

export function circle([x, y], radius) {
  const r = tenths(radius);
  return `M${tenths(x)},${tenths(y)}m${-r},0a${r},${r} 0 1 0 ${2 * r},0a${r},${r} 0 1 0 ${-2 * r},0Z`;
}

/** The path of a class's markers at these pixels. */
export function markers(index, pixels, r) {
  const polygon = POLYGONS[(index % (POLYGONS.length + 1)) - 1];
  if (!polygon) return pixels.map((pixel) => circle(pixel, r)).join("");
  const steps = polygon.map((corner, i) =>
    corner.map((value, axis) => tenths(r * (value - (polygon[i - 1]?.[axis] ?? 0)))),
  );
  const outline = `m${steps.join(" ")}Z`;
  return pixels.map(([x, y]) => `M${tenths(x)},${tenths(y)}${outline}`).join("");
}

export const Swatch = (path) =>
  html`<svg class="swatch" viewBox="-9 -7 18 14" aria-hidden="true"><path ...${path} /></svg>`;

export const ClassSwatch = ({ index }) =>
  html`<${Swatch} d=${markers(index, [[0, 0]], 4.5)} fill=${colourOf(index)} />`;
