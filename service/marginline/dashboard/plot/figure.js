// The picture as something to touch: its window, the cursor, and the mark on a chosen point.

import { Frame, digitsFor } from "../draw/frame.js";
import { Legend } from "../draw/legend.js";
import { circle } from "../draw/marks.js";
import { Picture } from "../draw/plot.js";
import { number } from "../format.js";
import { axesOf } from "../requests.js";
import { state, update } from "../state.js";
import { html, useLayoutEffect, useRef, useState } from "../ui.js";
import { ZOOM, usePointer } from "./pointer.js";

/** `marked` is a spot that was asked about, and `why` has the chosen `point` and its `arrow`. */
export function Figure({ scene, marked, why, click }) {
  const element = useRef();
  const size = useSize(element);
  const [, setAsked] = useState();
  const frame = size && new Frame(windowOf(scene), size);
  function look(bounds) {
    if (state.data !== scene.state.data) return; // the window of the data that is on its way out
    update({ bounds, ...(scene.view.plane === "features" && axesOf(scene.view)) });
    setAsked(bounds); // the picture moves at once, and its edges fill in with the next scene
  }
  const zoom = (factor) => look(frame.boundsAfter(frame.centre, frame.centre, factor));
  const { handlers, cursor } = usePointer({ scene, frame, click, look });
  return html`<figure>
    <div id="plot" ref=${element} tabindex="0" role="application" aria-labelledby="title"
      aria-describedby="keys" ...${frame && handlers}>
      ${frame &&
      html`<${Picture} scene=${scene} frame=${frame} />
        <${Overlay} ...${{ frame, cursor, marked, why }} />`}
    </div>
    <div id="zoom" class="buttons" title="Drag the background to pan">
      <button id="zoom-out" aria-label="Zoom out" onClick=${() => zoom(1 / ZOOM)}>−</button>
      <button id="zoom-in" aria-label="Zoom in" onClick=${() => zoom(ZOOM)}>+</button>
      <button id="zoom-fit" aria-label="Fit the view to the data"
        onClick=${() => update({ bounds: null })}>Fit</button>
    </div>
    <${Legend} scene=${scene} />
    <p id="keys">
      <output>${cursor && `${cursor.mover ? "Holding a point" : "The cursor is"} at ${placeOf(frame, cursor.spot)}. `}</output>
      Arrow keys move the cursor, with Shift in small steps, and Enter clicks. Space goes to the
      nearest point, and picks it up or puts it down if it can move. W, A, S and D pan; + and − zoom.
    </p>
  </figure>`;
}

function useSize(element) {
  const [size, setSize] = useState(null);
  useLayoutEffect(() => {
    const plot = element.current;
    const measure = () => setSize({ width: plot.clientWidth, height: plot.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(plot);
    measure();
    return () => observer.disconnect();
  }, []);
  return size;
}

/** The scene's view, in the window that is asked for now if nothing else has changed since. */
function windowOf({ view, state: shown }) {
  const isPanned = state.bounds && state.bounds !== shown.bounds;
  const isSame = (name) => ["bounds", "x", "y", "plane"].includes(name) || state[name] === shown[name];
  if (!isPanned || !Object.keys(state).every(isSame)) return view;
  const [left, right, bottom, top] = state.bounds;
  return { x: { ...view.x, min: left, max: right }, y: { ...view.y, min: bottom, max: top } };
}

/** A spot in words, with no more digits than the eye can tell. */
export function placeOf({ x, y }, spot) {
  const coordinate = (axis, i) =>
    `${axis.name} = ${number(spot[i], digitsFor(axis, (axis.max - axis.min) / 200))}`;
  return (y.name === null ? [x] : [x, y]).map(coordinate).join(", ");
}

function Overlay({ frame, cursor, marked, why }) {
  const mark = (id, d) =>
    html`<g id=${id}><path class="halo" d=${d} /><path class="cursor" d=${d} /></g>`;
  const ring = (spot) => circle(frame.toPixel(spot), 10);
  const cross = (spot) => crosshairs(frame.toPixel(spot));
  return html`<svg id="overlay" aria-hidden="true">
    <g clip-path="url(#window)">
      ${why.point && mark("chosen", ring(why.point.point))}
      ${why.arrow && mark("arrow", arrow(frame.toPixel(why.point.point), frame.toPixel(why.arrow)))}
      ${marked && mark("marked", cross(marked))}
      ${cursor && mark("cursor", (cursor.mover ? ring : cross)(cursor.spot))}
    </g>
  </svg>`;
}

const crosshairs = ([x, y]) =>
  `${circle([x, y], 6)}M${x - 15},${y}h9m12,0h9M${x},${y - 15}v9m0,12v9`;

function arrow(from, to) {
  const angle = Math.atan2(to[1] - from[1], to[0] - from[0]);
  const barb = (turn) => [to[0] - 9 * Math.cos(angle + turn), to[1] - 9 * Math.sin(angle + turn)];
  return `M${from}L${to}M${barb(0.45)}L${to}L${barb(-0.45)}`;
}
