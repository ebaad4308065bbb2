// The upload step: a file is shown as it was read, and is kept only once the user accepts it.

import { pathOf } from "../api.js";
import { openDataset } from "../data.js";
import { TASKS, count } from "../format.js";
import { Menu } from "../panels/fields.js";
import { Problem, inPageTerms } from "../problem.js";
import { html, useAnswer, useEffect, useRef, useState } from "../ui.js";
import { Columns, MOST_COLUMNS } from "./columns.js";
import { Dialog } from "./dialog.js";
import { AUTOMATIC, ReadingControls } from "./reading.js";
import { useTrialDataset } from "./trial.js";

const TASK_OPTIONS = [AUTOMATIC, ...Object.entries(TASKS)];
const LEARNER_FOR = { regress: { learner: "svm" }, novelty: { learner: "svm", kernel: "rbf" } };

export function Upload() {
  const [chosen, setChosen] = useState(null);
  const take = (file) => file && setChosen({ file, key: performance.now() });
  const ready = useDrop(take);
  function pick({ target }) {
    take(target.files[0]);
    target.value = "";
  }
  return html`
    <label id="drop" class=${ready ? "ready" : ""}>
      <input id="file" type="file" class="unseen" onChange=${pick} />
      <span><b>Upload a file</b> or drop one here</span>
      <small>CSV, xlsx, Parquet or LIBSVM</small>
    </label>
    ${chosen && html`<${Review} ...${chosen} onClose=${() => setChosen(null)} />`}
  `;
}

/** Whether something is being dragged over the page. A dropped file goes to `take`. */
function useDrop(take) {
  const [ready, setReady] = useState(false);
  useEffect(() => {
    function handle(event) {
      if (!event.dataTransfer.types.includes("Files") || event.target.type === "file") return;
      event.preventDefault();
      setReady(event.type === "dragover");
      if (event.type === "drop") take(event.dataTransfer.files[0]);
    }
    const types = ["dragover", "dragleave", "drop"];
    for (const type of types) addEventListener(type, handle);
    return () => types.forEach((type) => removeEventListener(type, handle));
  }, []);
  return ready;
}

function Review({ file, onClose }) {
  const [reading, setReading] = useState({});
  const [named, setNamed] = useState({ label: null, types: new Map(), ticks: new Map() });
  const { label, types, ticks } = named;
  const type = [...types].map((pair) => pair.join(":"));
  const trial = useTrialDataset(file, { ...reading, name: file.name, label, type });
  const { dataset, records, error } = trial;
  const [task, setTask] = useState(null);
  const { choice, refusal, busy } = useChoice(trial, task);
  const usual = new Set(choice?.features);
  const isUsed = (name) => name !== dataset.label && (ticks.get(name) ?? usual.has(name));
  const usable = !busy && !error && dataset.columns.some(({ name }) => isUsed(name));

  function reread(name, value) {
    setReading({ ...reading, [name]: value });
    // These two can rename the columns.
    if (name === "header" || name === "encoding")
      setNamed({ label: null, types: new Map(), ticks: new Map() });
  }
  function accept() {
    trial.keep();
    const learner = LEARNER_FOR[dataset.label ? choice?.task : task];
    openDataset(dataset, { task, ...learner, ...departures(dataset, usual, isUsed) });
    onClose();
  }
  const setFor = (field) => (name, value) =>
    setNamed({ ...named, [field]: new Map(named[field]).set(name, value) });

  return html`
    <${Dialog} id="upload" title=${file.name} onClose=${onClose}>
      <p role="status">${busy ? "Reading…" : !error && summary(dataset, choice)}</p>
      <${ReadingControls} reading=${reading} onChange=${reread} />
      <${Problem} error=${error ?? refusal} />
      ${dataset &&
      html`
        <div class="pair">
          <${LabelMenu}
            dataset=${dataset}
            label=${label ?? dataset.label}
            onChange=${(label) => setNamed({ ...named, label })}
          />
          <${Menu} title="Task" options=${TASK_OPTIONS} value=${task} set=${setTask} />
        </div>
        <${Columns}
          ...${{ dataset, records, choice, types, isUsed }}
          stale=${busy || Boolean(error)}
          onType=${setFor("types")}
          onTick=${setFor("ticks")}
        />
        <ul class="notice scroll">
          ${dataset.warnings.map((warning) => html`<li>${inPageTerms(warning)}</li>`)}
        </ul>
      `}
      <div class="buttons">
        <button class="primary" disabled=${!usable} onClick=${accept}>Use this table</button>
        <button onClick=${onClose}>Cancel</button>
      </div>
    <//>
  `;
}

/** The columns that a fit would use. The last answer stands while the next is awaited. */
function useChoice({ dataset, busy, error }, task) {
  const call = !busy && !error && {
    path: pathOf("datasets", dataset.id, "features"),
    query: { task: dataset.label ? task : "novelty" }, // the one task that needs no label
  };
  const { answer, error: refusal } = useAnswer(call);
  const latest = useRef();
  if (answer || refusal) latest.current = answer;
  return { choice: latest.current, refusal, busy: !error && !answer && !refusal };
}

function LabelMenu({ dataset, label, onChange }) {
  const listed = dataset.columns.slice(0, MOST_COLUMNS).map(({ name }) => name);
  const names = [...new Set([...listed, label ?? listed[0]])];
  const options = [...(label ? [] : [[null, "Choose…"]]), ...names.map((name) => [name])];
  return html`<${Menu} title="Label to predict" options=${options} value=${label} set=${onChange} />`;
}

function summary({ rows, columns, label, classes }, { task } = {}) {
  const size = `${count(rows)} rows and ${count(columns.length)} columns.`;
  if (!label) return `${size} Choose the label, or Novelty to find unusual rows.`;
  if (task === "classify") return `${size} The label has ${count(classes.length)} classes.`;
  return task === "regress" ? `${size} The label is predicted as a number.` : size;
}

/** The state's `include` and `exclude`: where the ticks differ from the API's own choice. */
function departures({ columns }, usual, isUsed) {
  const added = columns.some(({ name }) => isUsed(name) && !usual.has(name));
  // Text and dates are used unasked only while nothing else is.
  const mustAsk = ({ name, type }) => !usual.has(name) || type === "text" || type === "date";
  const include = columns.filter((column) => isUsed(column.name) && mustAsk(column));
  const exclude = [...usual].filter((name) => !isUsed(name));
  return {
    include: added ? include.map(({ name }) => name) : null,
    exclude: exclude.length ? exclude : null,
  };
}
