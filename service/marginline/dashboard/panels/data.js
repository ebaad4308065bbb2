// Choosing the data: a generator, a file or a stored dataset, then its label and features.

import { get } from "../api.js";
import { isGenerated, isStored, remembered, upload } from "../data.js";
import { $, html, reveal, setChildren, setOptions } from "../dom.js";
import { count } from "../format.js";
import { scene } from "../scene.js";
import { DEFAULT_DATA, DEFAULT_VIEW, navigate, revise, state, watch } from "../state.js";

// Menus of a sparse dataset's 50,000 columns would freeze the page.
export const MOST_LISTED_COLUMNS = 500;

let used = new Set(); // the features that are ticked

// What a generator is made to show, where that is not a classifier.
const SETTINGS = {
  curve: { learner: "svm", kernel: "rbf" },
  outliers: { learner: "svm", kernel: "rbf", task: "novelty" },
};

const choose = (data) => navigate({ ...DEFAULT_DATA, ...DEFAULT_VIEW, ...SETTINGS[data], data });

$("source").onchange = () => choose($("source").value);
$("label").onchange = () =>
  revise({
    ...DEFAULT_VIEW,
    label: $("label").value || null,
    features: null,
    task: null,
    epsilon: null,
  });

watch(() => {
  $("source").value = state.data;
  reveal({ generated: isGenerated(state.data), stored: isStored(state.data) });
});

export function showData({ dataset, label, features }) {
  listStored(dataset);
  const columns = dataset?.columns.slice(0, MOST_LISTED_COLUMNS) ?? [];
  const names = new Set([...columns.map(({ name }) => name), label ?? ""]);
  setOptions(
    $("label"),
    [...names].map((name) => [name, name || "Choose…"]),
    label ?? "",
  );

  const candidates = columns.filter(({ name, type }) => name !== label && type !== "text");
  const checkbox = ({ name }) =>
    html("label", { class: "check" }, html("input", { type: "checkbox", value: name }), name);
  setChildren($("feature-list"), candidates.map(checkbox));
  const fitted = features.length ? features : candidates.map(({ name }) => name);
  used = new Set(state.features ?? fitted);
  for (const box of $("feature-list").querySelectorAll("input")) box.checked = used.has(box.value);
  $("feature-count").textContent = used.size ? `(${count(used.size)})` : "";
}

// Fetched again when the dataset changes. The read key may not list datasets, and gets none.
const newestDatasets = remembered(() =>
  get("datasets", { limit: 50 }).then(
    ({ items }) => items,
    () => [],
  ),
);

async function listStored(current) {
  const kinds = [...$("generators").children].map((option) => option.value);
  const listed = current ? await newestDatasets(current.id) : [];
  const own = listed.filter(({ name }) => !kinds.includes(name?.split(",")[0]));
  const names = new Map(own.map(({ id, name }) => [id, name ?? id]));
  if (isStored(state.data) && !names.has(state.data))
    names.set(state.data, current?.name ?? state.data);
  setChildren(
    $("stored"),
    [...names].map(([value, name]) => html("option", { value }, name)),
  );
  $("stored").hidden = !names.size;
  $("source").value = state.data;
}

const useFeatures = (features) => revise({ ...DEFAULT_VIEW, features });

$("all-features").onclick = () => useFeatures(null);
$("axis-features").onclick = () =>
  useFeatures(scene.features.filter((name) => [$("x").value, $("y").value].includes(name)));
$("feature-list").onchange = ({ target: { value, checked } }) => {
  const others = [...used].filter((name) => name !== value);
  useFeatures(checked ? [...others, value] : others);
};

async function take(file) {
  if (!file) return;
  $("drop").ariaBusy = "true";
  try {
    choose((await upload(file)).id);
  } finally {
    $("drop").ariaBusy = "false";
    $("file").value = "";
  }
}

$("file").onchange = () => take($("file").files[0]);

addEventListener("dragover", (event) => {
  event.preventDefault();
  $("drop").classList.add("ready");
});
addEventListener("dragleave", () => $("drop").classList.remove("ready"));
addEventListener("drop", (event) => {
  event.preventDefault();
  $("drop").classList.remove("ready");
  take(event.dataTransfer.files[0]);
});
