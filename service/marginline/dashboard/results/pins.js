// The names that are pinned to a model, and so keep meaning it whatever is trained later.

import { get, pathOf, send } from "../api.js";
import { Problem } from "../problem.js";
import { html, useAction, useState } from "../ui.js";

export function Pins({ model }) {
  const [pins, setPins] = useState([]);
  const [name, setName] = useState(model.name ?? "");
  const list = async () => setPins((await get("names")).items);
  const listing = useAction(list);
  const { run, error } = useAction((change) => change().then(list));

  async function pin() {
    const { items } = await get("names");
    const isTaken = items.some((each) => each.name === name && each.model_id !== model.id);
    if (isTaken && !confirm(`“${name}” is pinned to another model. Move it to this one?`)) return;
    await send({ method: "PUT", path: pathOf("names", name), body: { model: model.id } });
  }
  function submit(event) {
    event.preventDefault();
    run(pin);
  }
  function entry({ name }) {
    const unpin = () => run(() => send({ method: "DELETE", path: pathOf("names", name) }));
    return html`
      <li class="aside">
        <b>${name}</b>
        <button aria-label="Unpin ${name}" onClick=${unpin}>Unpin</button>
      </li>
    `;
  }
  return html`
    <details onToggle=${({ target }) => target.open && listing.run()}>
      <summary>Pin a name</summary>
      <div class="stack">
        <small>Programs that call a pinned name get this model, whatever is trained later.</small>
        <form class="aside" onSubmit=${submit}>
          <input
            aria-label="Name to pin"
            required
            value=${name}
            onInput=${({ target }) => setName(target.value)}
          />
          <button>Pin</button>
        </form>
        <ul id="pins" class="stack">
          ${pins.filter(({ model_id }) => model_id === model.id).map(entry)}
        </ul>
        <${Problem} error=${error ?? listing.error} />
      </div>
    </details>
  `;
}
