// The decision surface: one canvas pixel for each grid point, which the browser smooths.

import { html, useLayoutEffect, useRef } from "../ui.js";
import { rgbOf } from "./marks.js";

const FAINTEST = 0.04;
const STRONGEST = 0.27;
const THE_REST = [128, 128, 128];

/** The opacity of a region that is not shaded. */
export const FLAT = 0.17;

/**
 * What the colour bar measures: its two ends, and the value at which the label changes.
 * Null where regions are flat: among many classes, and for a step, whose scores have no scale.
 */
export function shadingOf({ model, state, threshold, task, surface }) {
  const { activation } = model?.params ?? state;
  const isPerceptron = (model?.kind ?? state.learner) === "perceptron";
  if (!surface?.regions || surface.classes.length > 2) return null;
  if (isPerceptron && activation === "step") return null;
  if (isPerceptron) {
    return { measure: "output", low: 0, middle: threshold?.probability ?? 0.5, high: 1 };
  }
  const middle = threshold?.score ?? 0;
  // A novelty detector has no margins to give its scores a scale.
  const reach = task === "novelty" ? largestSize(surface.values) : 3;
  return { measure: "score", low: middle - reach, middle, high: middle + reach };
}

const largestSize = (grid) =>
  Number(Math.max(...grid.map((row) => Math.max(...row.map(Math.abs)))).toPrecision(2)) || 1;

/** The opacity of a class's colour at a distance from the threshold, from 0 to 1. */
export const opacityAt = (distance) => FAINTEST + (STRONGEST - FAINTEST) * Math.min(distance, 1);

/** The grid lies on the scene's window, which during a pan is not yet the frame's. */
export function Surface({ scene, frame }) {
  const { surface, view } = scene;
  const canvas = useRef();
  useLayoutEffect(() => paint(canvas.current, surface, shadingOf(scene)), [surface]);
  const [left, top] = frame.toPixel([view.x.min, view.y.max]);
  const [right, bottom] = frame.toPixel([view.x.max, view.y.min]);
  const grid = inPixels(left - frame.left, top - frame.top, right - left, bottom - top);
  // The outer grid points lie on the window's sides, so half of each outer pixel overhangs them.
  const scale = `${surface.regions.length / (surface.regions.length - 1)}`;
  return html`<div id="surface" style=${inPixels(frame.left, frame.top, frame.width, frame.height)}>
    <canvas ref=${canvas} style=${{ ...grid, scale }}></canvas>
  </div>`;
}

function inPixels(...lengths) {
  const [left, top, width, height] = lengths.map((length) => `${length}px`);
  return { left, top, width, height };
}

function paint(canvas, { values, regions }, shading) {
  const { low, middle, high } = shading ?? {};
  const distance = (value) => (value - middle) / ((value > middle ? high : low) - middle);
  const image = new ImageData(regions[0].length, regions.length);
  const { data } = image;
  regions.forEach((row, y) => {
    const start = (image.height - 1 - y) * image.width; // the grid runs upward, a canvas downward
    row.forEach((region, x) => {
      const [colour, at] = [region < 0 ? THE_REST : rgbOf(region), 4 * (start + x)];
      for (let channel = 0; channel < 3; channel++) data[at + channel] = colour[channel];
      data[at + 3] = 255 * (shading ? opacityAt(distance(values[y][x])) : FLAT);
    });
  });
  canvas.width = image.width;
  canvas.height = image.height;
  canvas.getContext("2d").putImageData(image, 0, 0);
}
