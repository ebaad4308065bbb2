// Each class has a colour and a shape, so that colour is never the only cue.

import { svg } from "../dom.js";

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

export const circle = ([x, y], r) =>
  `M${x - r},${y}a${r},${r} 0 1 0 ${2 * r},0a${r},${r} 0 1 0 ${-2 * r},0Z`;

/** The path of a class's marker at a pixel. */
export function marker(index, [x, y], r) {
  const polygon = POLYGONS[(index % (POLYGONS.length + 1)) - 1];
  if (!polygon) return circle([x, y], r);
  return `M${polygon.map(([dx, dy]) => [x + dx * r, y + dy * r]).join("L")}Z`;
}

export const swatch = (...shapes) =>
  svg("svg", { class: "swatch", viewBox: "-9 -7 18 14", "aria-hidden": true }, ...shapes);

export const classSwatch = (index) =>
  swatch(svg("path", { d: marker(index, [0, 0], 4.5), fill: colourOf(index) }));
