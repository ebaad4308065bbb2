// A mouse, fingers or the keyboard on the plot, turned into clicks, drags, pans and zooms.

import { useRef, useState } from "../ui.js";
import { canMove, pickUp } from "./edits.js";

export const ZOOM = 1.5;

const REACH = 10; // pixels from a point, within which it is the one meant
const SLACK = 4; // pixels that a click may wander
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const PANS = { KeyA: [1, 0], KeyD: [-1, 0], KeyW: [0, 1], KeyS: [0, -1] };
const ZOOMS = { "+": ZOOM, "=": ZOOM, "-": 1 / ZOOM };

const distance = ([x1, y1], [x2, y2]) => Math.hypot(x2 - x1, y2 - y1);

function nearest({ scene, frame }, pixel, reach = REACH) {
  let best = null;
  for (const each of scene.points) {
    const place = frame.toPixel(each.point);
    const away = distance(place, pixel);
    if (away < reach && frame.contains(place)) [best, reach] = [each, away];
  }
  return best;
}

const isMovable = ({ scene }, point) => point?.row >= 0 && canMove(scene);

function movable(plot, pixel) {
  const point = nearest(plot, pixel);
  return isMovable(plot, point) ? point : null;
}

function pixelOf({ clientX, clientY }, element) {
  const { left, top } = element.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

/**
 * The event handlers of a `plot`, which is {scene, frame, click(spot, point), look(bounds)}, and
 * the keyboard's `cursor`, which has a `spot`, and a `mover` while it holds a point.
 */
export function usePointer(plot) {
  const [cursor, setCursor] = useState(null);
  const handlers = { ...usePresses(plot), ...keys(plot, cursor, setCursor) };
  return { handlers, cursor };
}

/** A press on a point drags it, and a press elsewhere pans. Two fingers pan and zoom. */
function usePresses(plot) {
  const fingers = useRef(new Map()).current;
  const gesture = useRef(null);
  const grip = () => {
    const [first, second = first] = fingers.values();
    const middle = first.map((value, axis) => (value + second[axis]) / 2);
    return { middle, gap: distance(first, second) || 1 };
  };

  function onPointerDown(event) {
    const pixel = pixelOf(event, event.currentTarget);
    if (event.button || !plot.frame.contains(pixel)) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, pixel);
    const isAlone = fingers.size === 1;
    const target = isAlone ? movable(plot, pixel) : null;
    gesture.current = { ...grip(), frame: plot.frame, target, isClick: isAlone };
  }

  function onPointerMove(event) {
    const pixel = pixelOf(event, event.currentTarget);
    const press = gesture.current;
    if (!press) return event.currentTarget.classList.toggle("movable", !!movable(plot, pixel));
    if (!fingers.has(event.pointerId)) return;
    fingers.set(event.pointerId, pixel);
    press.isClick &&= distance(pixel, press.middle) <= SLACK;
    if (press.isClick) return;
    if (press.target) {
      press.mover ??= pickUp(plot.scene, press.target);
      return press.mover.then((move) => move(press.frame.toPoint(pixel)));
    }
    const { middle, gap } = grip();
    plot.look(press.frame.boundsAfter(press.middle, middle, gap / press.gap));
  }

  function release({ type }) {
    const press = gesture.current;
    gesture.current = null;
    fingers.clear();
    if (type === "pointerup" && press?.isClick)
      plot.click(plot.frame.toPoint(press.middle), nearest(plot, press.middle));
  }

  // One finger that goes up or down scrolls the page, unless it is on a point.
  function onTouchStart(event) {
    const pixel = pixelOf(event.touches[0], event.currentTarget);
    if (event.touches.length > 1 || movable(plot, pixel)) event.preventDefault();
  }

  return { onPointerDown, onPointerMove, onPointerUp: release, onPointerCancel: release, onTouchStart };
}

function keys(plot, cursor, setCursor) {
  function onKeyDown(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const { frame } = plot;
    const pixel = cursor ? frame.toPixel(cursor.spot) : frame.centre;
    const stepped = (from, way, size) => from.map((value, axis) => value + size * way[axis]);
    if (event.key in ARROWS) {
      const spot = frame.toPoint(stepped(pixel, ARROWS[event.key], event.shiftKey ? 2 : 16));
      cursor?.mover?.then((move) => move(spot));
      setCursor({ ...cursor, spot });
    } else if (event.key in ZOOMS) {
      plot.look(frame.boundsAfter(pixel, pixel, ZOOMS[event.key]));
    } else if (event.code in PANS) {
      plot.look(frame.boundsAfter(pixel, stepped(pixel, PANS[event.code], 60)));
    } else if (event.key === " ") {
      const target = cursor?.mover ? null : nearest(plot, pixel, Infinity);
      const mover = isMovable(plot, target) && pickUp(plot.scene, target);
      setCursor({ spot: target?.point ?? frame.toPoint(pixel), mover });
    } else if (event.key === "Enter") {
      const spot = frame.toPoint(pixel);
      setCursor({ spot });
      plot.click(spot, nearest(plot, pixel));
    } else return;
    event.preventDefault();
  }
  const putDown = () => setCursor(cursor && { spot: cursor.spot });
  return { onKeyDown, onBlur: putDown };
}
