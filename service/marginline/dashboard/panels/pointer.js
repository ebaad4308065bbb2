// Touching the plot, with a mouse, a finger or the keyboard: predict, move, add and remove.

import { $, reveal, setOptions, svg } from "../dom.js";
import { circle } from "../draw/marks.js";
import { digitsFor } from "../draw/frame.js";
import { MOST_SEPARATORS, frame } from "../draw/plot.js";
import { addPoint, canAdd, canMove, movePoint, removePoint } from "../edits.js";
import { number } from "../format.js";
import { predictAt } from "../predict.js";
import { DRAWING_CLASSES, scene } from "../scene.js";
import { revise, state } from "../state.js";

const REACH = 12; // pixels
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const plot = $("plot");
let cursor = null; // the marked spot, in the view's coordinates
let held = null; // the row that follows the cursor
let press = null; // where the pointer went down, and on which row, until it moves or lifts

const addable = () => (scene.state.data === "drawn" ? DRAWING_CLASSES : scene.classes);

export function showPointer(scene) {
  const adding = canAdd(scene) ? addable().map((label, i) => [i, `add ${label}`]) : [];
  const predicting = scene.surface || scene.classes.length > 1 ? [["predict", "predict"]] : [];
  const removing = canMove(scene) ? [["remove", "remove"]] : [];
  setOptions($("tool"), [...predicting, ...adding, ...removing]);
  reveal({ edited: state.edits });
  if (held === null) say(hint(scene));
  // A mark that outlived its answer would only mislead, but the keyboard needs to keep its place.
  if (held === null && !plot.matches(":focus-visible")) cursor = null;
  showCursor();
}

function hint(scene) {
  if (scene.state.data === "drawn" && scene.classes.length < 2) {
    return "Click to add points, then choose another class under “Click to” and add some more.";
  }
  if (state.job) return "";
  if (scene.tooLarge) {
    const button = state.learner === "svm" ? "Save model" : "Train";
    return `This dataset is too large to preview. Press ${button} to fit and draw it.`;
  }
  if (scene.separators.length > MOST_SEPARATORS) return "Choose under “Lines” which ones to draw.";
  if (!scene.metrics) return scene.refusal ? "" : "Press Train, and watch the boundary move.";
  return canMove(scene) ? "Drag a point, and the lines follow." : "Click anywhere to predict.";
}

function say(text, isAnswer = false) {
  $("readout").classList.toggle("answer", isAnswer);
  if ($("readout").value !== text) $("readout").value = text;
}

function showCursor() {
  if (!cursor || !frame) return $("overlay").replaceChildren();
  const [x, y] = frame.toPixel(cursor);
  const hairs = held === null ? `M${x - 15},${y}h9m12,0h9M${x},${y - 15}v9m0,12v9` : "";
  const d = circle([x, y], held === null ? 6 : 10) + hairs;
  $("overlay").replaceChildren(
    svg("path", { class: "halo", d }),
    svg("path", { class: "cursor", d }),
  );
}

function moveCursor(pixel) {
  cursor = frame.toPoint(pixel);
  if (held !== null) movePoint(scene, held, cursor);
  showCursor();
}

function nearest([x, y], reach = REACH) {
  if (!frame || !canMove(scene)) return null;
  let best = null;
  for (const each of scene.points) {
    const [across, down] = frame.toPixel(each.point);
    const distance = Math.hypot(across - x, down - y);
    if (distance < reach) [best, reach] = [each, distance];
  }
  return best;
}

function place(point) {
  const coordinate = (axis, value) =>
    `${axis.name} = ${number(value, digitsFor(axis, (axis.max - axis.min) / 200))}`;
  const x = coordinate(frame.x, point[0]);
  return frame.flat ? x : `${x}, ${coordinate(frame.y, point[1])}`;
}

async function click() {
  const tool = $("tool").value;
  if (tool === "remove") {
    const target = nearest(frame.toPixel(cursor));
    if (target) removePoint(scene, target.row);
  } else if (tool !== "predict") {
    addPoint(scene, addable()[tool], cursor);
  } else if (scene.surface) {
    const [asked, spot] = [scene, cursor];
    const { label, ...measures } = await predictAt(asked, spot);
    const known = Object.entries(measures).filter(([, value]) => value !== undefined);
    const detail = known.map(([name, value]) => `${name} ${number(value)}`).join(", ");
    if (asked !== scene || spot !== cursor) return;
    say(`Predicts ${label} at ${place(spot)}${detail && ` (${detail})`}`, true);
  }
}

function pixelOf({ clientX, clientY }) {
  const { left, top } = plot.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

plot.onpointerdown = (event) => {
  const pixel = pixelOf(event);
  if (event.button || !frame?.contains(pixel)) return;
  held = null;
  press = { pixel, row: nearest(pixel)?.row ?? null };
  plot.setPointerCapture(event.pointerId);
};

plot.onpointermove = (event) => {
  const pixel = pixelOf(event);
  if (press && Math.hypot(pixel[0] - press.pixel[0], pixel[1] - press.pixel[1]) > 4) {
    [held, press] = [press.row, null];
  }
  if (held !== null && event.buttons && frame) moveCursor(pixel);
  plot.classList.toggle("movable", held !== null || nearest(pixel) !== null);
};

plot.onpointerup = plot.onpointercancel = (event) => {
  const clicked = event.type === "pointerup" && press;
  press = held = cursor = null;
  if (!clicked) return showCursor();
  moveCursor(clicked.pixel);
  click();
};

// A finger on a point drags it; anywhere else it scrolls the page.
plot.addEventListener(
  "touchstart",
  (event) => nearest(pixelOf(event.touches[0])) && event.preventDefault(),
  { passive: false },
);

function pickUpOrPutDown(pixel) {
  const target = held === null ? nearest(pixel, Infinity) : null;
  held = target?.row ?? null;
  cursor = target?.point ?? cursor;
  say(target ? `Holding a point of class ${target.label} at ${place(cursor)}` : hint(scene));
  showCursor();
}

plot.onkeydown = (event) => {
  if (!frame || event.altKey || event.ctrlKey || event.metaKey) return;
  const centre = [frame.left + frame.width / 2, frame.top + frame.height / 2];
  const [x, y] = cursor ? frame.toPixel(cursor) : centre;
  if (event.key in ARROWS) {
    const [dx, dy] = ARROWS[event.key].map((side) => side * (event.shiftKey ? 2 : 16));
    moveCursor([x + dx, y + dy]);
    say(place(cursor));
  } else if (event.key === " ") {
    pickUpOrPutDown([x, y]);
  } else if (event.key === "Enter") {
    held = null;
    moveCursor([x, y]);
    click();
  } else return;
  event.preventDefault();
};

plot.onblur = () => (held = null);

$("undo-edits").onclick = () => revise({ edits: null, bounds: null });
