// Saved models: the list, and what can be done with the one on the screen.

import { get, pathOf, send } from "../api.js";
import { $, html } from "../dom.js";
import { learnerName, number, percent } from "../format.js";
import { stateOf, viewQuery } from "../requests.js";
import { modelOf, scene } from "../scene.js";
import { navigate, revise, state } from "../state.js";

const HEADLINES = {
  classify: ({ accuracy }) => percent(accuracy),
  regress: ({ rmse }) => `RMSE ${number(rmse, 3)}`,
  novelty: ({ outlier_share }) => `${percent(outlier_share)} outliers`,
};

let olderPage = null;
let listed = false;

export async function showModels({ model, refusal }) {
  if (refusal?.status === 401) return; // the user has just declined to give a key
  const first = !listed;
  if (first || (model && !$(model.id))) {
    listed = true;
    await listModels(null);
    // The read key cannot reach datasets, so its page opens on the newest model.
    if (first && refusal?.status === 403) $("models").querySelector("button")?.click();
    // An old model that was opened by its URL may lie beyond the first page.
    if (model && !$(model.id)) $("models").prepend(entry(model));
  }
  for (const button of $("models").querySelectorAll("button")) {
    button.ariaCurrent = button.id === scene.model?.id;
  }
}

async function listModels(cursor) {
  const page = await get("models", { limit: 20, cursor });
  if (!cursor) $("models").replaceChildren();
  $("models").append(...page.items.filter(({ id }) => !$(id)).map(entry));
  olderPage = page.next;
  $("more-models").hidden = !olderPage;
}

function entry({ id, name, kind, task, params, metrics, created_at }) {
  const when = new Date(created_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const figures = metrics.validation ?? metrics.train;
  const button = html(
    "button",
    { id },
    html("b", {}, name ?? id),
    html("span", {}, figures ? HEADLINES[task](figures) : "Imported"),
    html("small", {}, `${learnerName(kind, params.kernel)} · ${when}`),
  );
  button.onclick = async () => navigate(stateOf(await modelOf(id)));
  return html("li", {}, button);
}

$("more-models").onclick = () => listModels(olderPage);

$("delete").onclick = async () => {
  const { id, name } = scene.model;
  if (!confirm(`Delete the model “${name ?? id}” for good?`)) return;
  await send({ method: "DELETE", path: pathOf("models", id) });
  $(id)?.parentElement.remove();
  revise({});
};

/** A link or a video element cannot send the key, so files are fetched and held as blobs. */
async function fetchFile(button, route, query) {
  button.ariaBusy = "true";
  try {
    const response = await send({ path: pathOf("models", scene.model.id, route), query });
    return URL.createObjectURL(await response.blob());
  } finally {
    button.ariaBusy = "false";
  }
}

async function download(button, route, query, ending = route) {
  const filename = `${scene.model.name ?? scene.model.id} ${ending}`;
  const href = await fetchFile(button, route, query);
  html("a", { href, download: filename }).click();
  URL.revokeObjectURL(href);
}

const wholeRun = () => viewQuery({ ...state, epoch: null });

for (const button of document.querySelectorAll("[data-download]")) {
  const route = button.dataset.download;
  button.onclick = () =>
    download(button, route, route.startsWith("plot") ? viewQuery(state) : wholeRun());
}

$("export").onclick = () => download($("export"), "export", {}, "export.json");

$("watch").onclick = async () => {
  const film = await fetchFile($("watch"), "animation.mp4", wholeRun());
  URL.revokeObjectURL($("video").src);
  $("video").src = film;
  $("video-dialog").showModal();
};
