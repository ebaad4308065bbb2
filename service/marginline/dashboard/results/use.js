// What can be done with a saved model: score a file, export it, picture it, and pin a name to it.

import { pathOf } from "../api.js";
import { Problem } from "../problem.js";
import { viewQuery } from "../requests.js";
import { html, useAction, useEffect, useState } from "../ui.js";
import { Dialog } from "./dialog.js";
import { blobUrlOf, download } from "./files.js";
import { Pins } from "./pins.js";
import { Score } from "./score.js";

export function Use({ scene }) {
  const { model, state } = scene;
  if (!model) return null;
  return html`
    <section id="use" key=${model.id} aria-labelledby="use-title">
      <h2 id="use-title">Use this model</h2>
      <${Score} model=${model} />
      <${Pictures} model=${model} state=${state} />
      <details>
        <summary>Export</summary>
        <${Exports} model=${model} />
      </details>
      <${Pins} model=${model} />
    </section>
  `;
}

/** `button(text, route, query, ending)` makes a button that downloads from a route of the model. */
function useDownloads({ id, name }) {
  const { run, busy, error } = useAction((route, query, ending = route) =>
    download({ path: pathOf("models", id, route), query }, `${name ?? id} ${ending}`),
  );
  const button = (text, ...file) =>
    html`<button aria-busy=${Boolean(busy)} onClick=${() => run(...file)}>${text}</button>`;
  return { button, error };
}

function Exports({ model }) {
  const [table, setTable] = useState("");
  const { button, error } = useDownloads(model);
  const exportAs = (name, query) => {
    const format = name.toLowerCase();
    return button(name, "export", { format, ...query }, `export.${format}`);
  };
  return html`
    <div class="stack">
      <label>
        Table that the SQL reads
        <input placeholder="data" onInput=${({ target }) => setTable(target.value)} />
      </label>
      <div class="buttons">
        ${exportAs("JSON")} ${exportAs("ONNX")} ${exportAs("SQL", { table: table || "data" })}
      </div>
      <${Problem} error=${error} />
    </div>
  `;
}

function Pictures({ model, state }) {
  const { button, error } = useDownloads(model);
  const [film, setFilm] = useState(null);
  const wholeRun = viewQuery({ ...state, epoch: null });
  const path = pathOf("models", model.id, "animation.mp4");
  const watch = useAction(async () => setFilm(await blobUrlOf({ path, query: wholeRun })));
  useEffect(() => () => URL.revokeObjectURL(film), [film]);
  const close = () => setFilm(null);
  return html`
    <div class="buttons">
      ${button("PNG", "plot.png", viewQuery(state))} ${button("SVG", "plot.svg", viewQuery(state))}
      ${model.kind === "perceptron" &&
      html`<button aria-busy=${Boolean(watch.busy)} onClick=${watch.run}>Video</button>`}
    </div>
    <${Problem} error=${watch.error ?? error} />
    ${film &&
    html`
      <${Dialog} id="video-dialog" title="Training video" onClose=${close}>
        <video id="video" src=${film} controls autoplay muted playsinline></video>
        <div class="buttons">
          ${button("Download MP4", "animation.mp4", wholeRun)}
          ${button("Download GIF", "animation.gif", wholeRun)}
          <button onClick=${close}>Close</button>
        </div>
        <${Problem} error=${error} />
      <//>
    `}
  `;
}
