// Saved models, and the jobs that make them.

import { get, pathOf, send } from "../api.js";
import { count, learnerName, moment, number, percent } from "../format.js";
import { Problem } from "../problem.js";
import { stateOf } from "../requests.js";
import { measured } from "../results/figures.js";
import { modelOf } from "../scene.js";
import { navigate, revise, state } from "../state.js";
import { html, useAction, useEffect, useLatest, useRef, useState } from "../ui.js";
import { Jobs, useJobs } from "./jobs.js";

const PAGE = 20;
const HEADLINES = {
  classify: ({ accuracy }) => percent(accuracy),
  regress: ({ rmse }) => `RMSE ${number(rmse, 3)}`,
  novelty: ({ outlier_share }) => `${percent(outlier_share)} outliers`,
};

async function openById(id) {
  const before = state;
  const model = await modelOf(id);
  if (state === before) navigate(stateOf(model));
}

export function Library({ scene }) {
  // The user has just declined to give a key, and every call would ask again.
  return scene.refusal?.status === 401 ? null : html`<${Lists} scene=${scene} />`;
}

function Lists({ scene }) {
  const jobs = useJobs();
  const made = jobs.map((job) => job.model_id).filter(Boolean);
  return html`
    <${Jobs} jobs=${jobs} open=${openById} />
    <${Models} scene=${scene} version=${String([scene.model?.id, ...made])} />
  `;
}

async function newestModels(pages, cursor = null) {
  const page = await get("models", { limit: PAGE, cursor });
  if (pages === 1 || !page.next) return page;
  const older = await newestModels(pages - 1, page.next);
  return { ...older, items: [...page.items, ...older.items] };
}

/** The list is read again for each `version`. */
function Models({ scene, version }) {
  const [pages, setPages] = useState(1);
  const { answer, error } = useLatest(() => newestModels(pages), [version, pages]);
  const { items, next } = answer ?? {};
  // The read key cannot reach datasets, so its page opens on the newest model.
  const isFirst = useRef(true);
  useEffect(() => {
    if (state.model) isFirst.current = false;
    if (isFirst.current && scene.refusal?.status === 403 && items?.length) {
      navigate(stateOf(items[0]));
    }
  }, [items, scene]);

  // A model that was opened by its address may lie beyond these pages.
  const isUnlisted = scene.model && !items?.some(({ id }) => id === scene.model.id);
  const models = [...(isUnlisted ? [scene.model] : []), ...(items ?? [])];
  return html`<section aria-labelledby="models-title">
    <div class="heading">
      <h2 id="models-title">Saved models</h2>
      ${scene.model && html`<${Delete} key=${scene.model.id} model=${scene.model} />`}
    </div>
    <${Problem} error=${error} />
    <ul id="models" class="scroll">
      ${models.map(
        (model) => html`<${Entry} key=${model.id} model=${model} isShown=${model.id === scene.model?.id} />`,
      )}
    </ul>
    ${next && html`<button onClick=${() => setPages(pages + 1)}>Older models</button>`}
  </section>`;
}

function Entry({ model, isShown }) {
  const { id, name, task, label, features, metrics, created_at } = model;
  const [scored] = measured(metrics);
  const inputs = features.length > 2 ? `${count(features.length)} features` : features.join(", ");
  return html`<li>
    <button id=${id} aria-current=${isShown} onClick=${() => navigate(stateOf(model))}>
      <b>${name ?? id}</b>
      <span>${scored ? `${HEADLINES[task](scored)} ${scored.name.toLowerCase()}` : "Imported"}</span>
      <small>${recipeOf(model)}</small>
      <small>${label && task !== "novelty" ? `${label} from ${inputs}` : inputs} · ${moment(created_at)}</small>
    </button>
  </li>`;
}

function recipeOf({ kind, params }) {
  const setting = (name, title = name) =>
    params[name] != null &&
    `${title} ${Number.isFinite(params[name]) ? number(params[name], 3) : params[name]}`;
  return [
    learnerName(kind, params.kernel),
    ...["C", "gamma", "degree", "epsilon", "nu"].map((name) => setting(name)),
    params.activation === "step" && "step",
    params.epochs && `${count(params.epochs)} epochs`,
    setting("learning_rate", "rate"),
    params.class_weight === "balanced" && "balanced",
    params.threshold && "own threshold",
  ]
    .filter(Boolean)
    .join(" · ");
}

function Delete({ model }) {
  const remove = useAction(async () => {
    if (!confirm(`Delete the model “${model.name ?? model.id}” for good?`)) return;
    await send({ method: "DELETE", path: pathOf("models", model.id) });
    if ([model.id, model.name].includes(state.model)) revise({});
  });
  return html`
    <button id="delete" class="danger" aria-busy=${remove.busy} onClick=${remove.run}>Delete</button>
    <${Problem} error=${remove.error} />
  `;
}
