// The rectangle that a chart is drawn in: its scales, and its axes.

import { svg } from "../dom.js";
import { number, shorten } from "../format.js";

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

  axes() {
    const { left, bottom, top, width, height } = this;
    const xTicks = this.xTicks.flatMap(({ value, text }) => {
      const [x] = this.toPixel([value, 0]);
      return [svg("path", { d: `M${x},${bottom}v4` }), svg("text", { x, y: bottom + 17 }, text)];
    });
    const yTicks = this.yTicks.flatMap(({ value, text }) => {
      const [, y] = this.toPixel([0, value]);
      const label = svg("text", { class: "end", x: left - 7, y: y + 4 }, text);
      return [svg("path", { d: `M${left},${y}h-4` }), label];
    });
    const title = (name, room, transform) =>
      svg("text", { class: "name", transform }, shorten(name ?? "", room / LETTER_WIDTH));
    return svg(
      "g",
      { class: "axes" },
      svg("rect", this.box),
      ...xTicks,
      ...yTicks,
      title(this.x.name, width, `translate(${left + width / 2} ${bottom + 37})`),
      this.flat ? "" : title(this.y.name, height, `translate(13 ${top + height / 2}) rotate(-90)`),
    );
  }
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
