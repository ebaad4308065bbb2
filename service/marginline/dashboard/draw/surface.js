// The decision surface: one canvas pixel for each grid point, which the browser smooths.

import { $ } from "../dom.js";
import { rgbOf } from "./marks.js";

const FAINTEST = 0.04;
const STRONGEST = 0.27;
const REGION = 0.17;
const THE_REST = [128, 128, 128];

/** What the colour bar measures: its two ends, and the value at which the label changes. */
export function shadingOf({ model, state, threshold }) {
  if ((model?.kind ?? state.learner) === "perceptron" && model?.params.activation !== "step") {
    return { measure: "output", low: 0, middle: threshold?.probability ?? 0.5, high: 1 };
  }
  const middle = threshold?.score ?? 0;
  return { measure: "score", low: middle - 3, middle, high: middle + 3 };
}

/** The opacity of a class's colour at a distance from the threshold, from 0 to 1. */
export const opacityAt = (distance) => FAINTEST + (STRONGEST - FAINTEST) * Math.min(distance, 1);

export function showSurface(surface, frame, shading) {
  const holder = $("surface");
  holder.hidden = !surface?.regions; // a regression has none
  if (holder.hidden) return;
  for (const side of ["left", "top", "width", "height"]) holder.style[side] = `${frame[side]}px`;
  const canvas = holder.firstElementChild;
  paint(canvas, surface, shading);
  // The outer grid points lie on the frame itself, so half of each outer pixel overhangs it.
  canvas.style.scale = canvas.width / (canvas.width - 1);
}

function paint(canvas, { values, regions, classes }, { low, middle, high }) {
  const distance = (value) => (value - middle) / ((value > middle ? high : low) - middle);
  const image = new ImageData(regions[0].length, regions.length);
  regions.forEach((row, y) => {
    const start = (image.height - 1 - y) * image.width; // the grid runs upward, a canvas downward
    row.forEach((region, x) => {
      const opacity = classes.length > 2 ? REGION : opacityAt(distance(values[y][x]));
      image.data.set(region < 0 ? THE_REST : rgbOf(region), 4 * (start + x));
      image.data[4 * (start + x) + 3] = 255 * opacity;
    });
  });
  canvas.width = image.width;
  canvas.height = image.height;
  canvas.getContext("2d").putImageData(image, 0, 0);
}

/** A path around the grid cells where one of these classes wins. */
export function regionPath({ regions, classes }, winners, frame) {
  const wanted = winners.map((label) => classes.indexOf(label));
  const width = frame.width / (regions[0].length - 1);
  const height = frame.height / (regions.length - 1);
  const strips = regions.flatMap((row, y) => {
    const cells = row.map((region) => (wanted.includes(region) ? "#" : " ")).join("");
    return [...cells.matchAll(/#+/g)].map(({ index, 0: run }) => {
      const corner = [frame.left + (index - 0.5) * width, frame.bottom - (y + 0.5) * height];
      return `M${corner}h${run.length * width}v${height + 0.5}h${-run.length * width}Z`;
    });
  });
  return strips.join("");
}
