// The stored datasets, to open or to delete.

import { openData, openDataset } from "../data.js";
import { count, moment } from "../format.js";
import { Problem } from "../problem.js";
import { DEFAULT_DATA, state } from "../state.js";
import { html, useAction, useAnswer, useState } from "../ui.js";
import { Dialog } from "./dialog.js";
import { deleteDataset } from "./reading.js";

export function Datasets() {
  const [open, setOpen] = useState(false);
  const close = () => setOpen(false);
  return html`
    <button onClick=${() => setOpen(true)}>Stored datasets…</button>
    ${open &&
    html`
      <${Dialog} id="datasets" title="Stored datasets" onClose=${close}>
        <ul><${Page} cursor=${null} onOpen=${close} /></ul>
        <div class="buttons"><button onClick=${close}>Close</button></div>
      <//>
    `}
  `;
}

function Page({ cursor, onOpen }) {
  const { answer, error } = useAnswer({ path: "datasets", query: { limit: 20, cursor } });
  const [more, setMore] = useState(false);
  if (!answer) return html`<li>${error ? html`<${Problem} error=${error} />` : "Loading…"}</li>`;
  const older = more
    ? html`<${Page} cursor=${answer.next} onOpen=${onOpen} />`
    : html`<li><button onClick=${() => setMore(true)}>Older datasets</button></li>`;
  return html`
    ${answer.items.map((dataset) => html`<${Entry} dataset=${dataset} onOpen=${onOpen} />`)}
    ${answer.next && older} ${!cursor && !answer.items.length && html`<li>None yet.</li>`}
  `;
}

function Entry({ dataset, onOpen }) {
  const { id, rows, columns, created_at } = dataset;
  const name = dataset.name ?? "Unnamed";
  const [deleted, setDeleted] = useState(false);
  const removal = useAction(async () => {
    if (!confirm(`Delete the dataset “${name}” for good? Its models stay.`)) return;
    await deleteDataset(dataset);
    setDeleted(true);
    if (state.data === id) openData(DEFAULT_DATA.data);
  });
  function open() {
    openDataset(dataset);
    onOpen();
  }
  if (deleted) return null;
  return html`
    <li>
      <button class="entry" onClick=${open}>
        <b>${name}</b>
        <small>${count(rows)} rows, ${count(columns.length)} columns · ${moment(created_at)}</small>
      </button>
      <button class="danger" aria-label="Delete ${name}" onClick=${removal.run}>Delete</button>
      <${Problem} error=${removal.error} />
    </li>
  `;
}
