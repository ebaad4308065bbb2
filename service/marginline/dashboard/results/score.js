// Scoring a file: each of its rows gets an answer, beside the columns that say which row it is.

import { json, pathOf } from "../api.js";
import { Check } from "../panels/fields.js";
import { Problem } from "../problem.js";
import { html, useAction, useLatest, useState } from "../ui.js";
import { MOST_COLUMNS } from "./columns.js";
import { Dialog } from "./dialog.js";
import { download } from "./files.js";
import { ReadingControls, deleteDataset, fileCall } from "./reading.js";

export function Score({ model }) {
  const [file, setFile] = useState(null);
  function pick({ target }) {
    setFile(target.files[0]);
    target.value = "";
  }
  return html`
    <label class="file-button">
      <input id="score-file" type="file" class="unseen" onChange=${pick} />
      Score a file…
    </label>
    ${file && html`<${Scoring} model=${model} file=${file} onClose=${() => setFile(null)} />`}
  `;
}

/** Only the API can read every format, so the file is stored for as long as it takes to ask. */
async function columnsOf(file, reading, model) {
  try {
    const dataset = await json(fileCall("datasets", file, reading));
    deleteDataset(dataset);
    return dataset.columns.slice(0, MOST_COLUMNS).map(({ name }) => name);
  } catch {
    // The read key may score but not store. If the file is at fault, scoring it will say how.
    return model.diagnostics.find(({ code }) => code === "identifier")?.columns ?? [];
  }
}

function Scoring({ model, file, onClose }) {
  const [reading, setReading] = useState({});
  const [ticks, setTicks] = useState(new Map());
  const read = async () => ({ reading, names: await columnsOf(file, reading, model) });
  const { answer } = useLatest(read, [reading]);
  const columns = answer?.reading === reading ? answer.names : null;
  const reread = (name, value) => setReading({ ...reading, [name]: value });

  const isKept = (name) => ticks.get(name) ?? !model.features.includes(name);
  const scoring = useAction(async () => {
    const query = { ...reading, keep: columns.filter(isKept) };
    const call = fileCall(pathOf("models", model.id, "predict"), file, query);
    const filename = `${file.name.replace(/\.\w+$/, "")} scored.csv`;
    await download({ ...call, headers: { Accept: "text/csv" } }, filename);
    onClose();
  });
  const tick = (name) => (isTicked) => setTicks(new Map(ticks).set(name, isTicked));
  const checkbox = (name) => html`<${Check} title=${name} checked=${isKept(name)} set=${tick(name)} />`;
  return html`
    <${Dialog} id="scoring" title="Score ${file.name}" onClose=${onClose}>
      <${ReadingControls} reading=${reading} onChange=${reread} />
      <fieldset class="kept scroll">
        <legend>Columns to keep beside the results</legend>
        ${columns?.map(checkbox) ?? "Reading…"}
      </fieldset>
      <${Problem} error=${scoring.error} />
      <div class="buttons">
        <button class="primary" disabled=${!columns || scoring.busy} onClick=${scoring.run}>
          Download results
        </button>
        <button onClick=${onClose}>Cancel</button>
      </div>
    <//>
  `;
}
