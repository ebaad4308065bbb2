// The rectangle that a chart is drawn in: its scales, and its axes.

import { number, shorten } from "../format.js";
import { html } from "../ui.js";

const LETTER_WIDTH = 7;

export class Frame {
  /** `x` and `y` are {name, min, max}, as in a view. */
  constructor({ x, y }, { width, height }) {
    const flat = y.name === null; // a model of one feature
    Object.assign(this, { x, y, flat, top: 6, right: width - 10, bottom: height - 42 });
    this.yTicks = flat ? [] : ticks(y, (this.bottom - this.top) / 60);
    // At least four letters of room, so that the frame holds still as the ticks change.
    const letters = Math.max(4, ...this.yTicks.map(({ text }) => text.length));
    this.left = flat ? 10 : letters * LETTER_WIDTH + (y.name ? 26 : 8);
    this.width = this.right - this.left;
    this.height = this.bottom - this.top;
    this.xTicks = ticks(x, this.width / 85);
  }

  get box() {
    return { x: this.left, y: this.top, width: this.width, height: this.height };
  }

  toPixel([x, y]) {
    return [
      this.left + (this.width * (x - this.x.min)) / (this.x.max - this.x.min),
      this.bottom - (this.height * (y - this.y.min)) / (this.y.max - this.y.min),
    ];
  }

  /** The spot under a pixel, kept inside the frame, with no more digits than the pixel tells. */
  toPoint([across, down]) {
    return [
      along(this.x, (across - this.left) / this.width),
      along(this.y, (this.bottom - down) / this.height),
    ];
  }

  contains([across, down]) {
    return across >= this.left && across <= this.right && down >= this.top && down <= this.bottom;
  }

  /** One path for a list of polylines, which is the form of every line in the API. */
  path(polylines) {
    return polylines
      .map((line) => `M${line.map((point) => this.toPixel(point)).join("L")}`)
      .join("");
  }

  /** The bounds that bring what is under pixel `from` to pixel `to`, magnified about it. */
  boundsAfter(from, to, magnification = 1) {
    const ends = (axis, before, after) => {
      const span = axis.max - axis.min;
      const min = axis.min + span * (before - after / magnification);
      return [min, min + span / magnification];
    };
    const across = ([x]) => (x - this.left) / this.width;
    const up = ([, y]) => (this.bottom - y) / this.height;
    return [
      ...ends(this.x, across(from), across(to)),
      ...(this.flat ? [this.y.min, this.y.max] : ends(this.y, up(from), up(to))),
    ];
  }

  get centre() {
    return [this.left + this.width / 2, this.top + this.height / 2];
  }
}

export function Axes({ frame }) {
  const { left, bottom, top, width, height } = frame;
  const xTicks = frame.xTicks.map(({ value, text }) => {
    const [x] = frame.toPixel([value, 0]);
    return html`<path d="M${x},${bottom}v4" /><text x=${x} y=${bottom + 17}>${text}</text>`;
  });
  const yTicks = frame.yTicks.map(({ value, text }) => {
    const [, y] = frame.toPixel([0, value]);
    return html`<path d="M${left},${y}h-4" />
      <text class="end" x=${left - 7} y=${y + 4}>${text}</text>`;
  });
  const title = ({ name }, room, transform) =>
    name !== null &&
    html`<text class="name" transform=${transform}>${shorten(name, room / LETTER_WIDTH)}</text>`;
  return html`<g class="axes">
    <rect ...${frame.box} />
    ${xTicks} ${yTicks} ${title(frame.x, width, `translate(${left + width / 2} ${bottom + 37})`)}
    ${title(frame.y, height, `translate(13 ${top + height / 2}) rotate(-90)`)}
  </g>`;
}

/** The significant digits that it takes to tell values `step` apart on this axis. */
export function digitsFor({ min, max }, step) {
  const largest = Math.max(Math.abs(min), Math.abs(max));
  const digits = Math.floor(Math.log10(largest)) - Math.floor(Math.log10(step)) + 1;
  return Math.min(Math.max(digits, 1), 17);
}

function along(axis, share) {
  const span = axis.max - axis.min;
  const value = axis.min + span * Math.min(Math.max(share, 0), 1);
  return Number(value.toPrecision(digitsFor(axis, span / 2000)));
}

/** About `wanted` round values: multiples of 1, 2 or 5 times a power of ten. */
function ticks(axis, wanted) {
  const rough = Math.max((axis.max - axis.min) / Math.max(wanted, 3), axis.leastStep ?? 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power * 1.4 >= rough);
  const first = Math.ceil(axis.min / step);
  return Array.from({ length: Math.floor(axis.max / step) - first + 1 }, (_, i) => {
    const value = (first + i) * step;
    return { value, text: number(value, digitsFor(axis, step)) };
  });
}
