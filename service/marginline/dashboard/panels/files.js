// Files: uploading a table, and downloading what a saved model offers.

import { pathOf, send } from "../api.js";
import { openDataset, upload } from "../data.js";
import { $, html } from "../dom.js";
import { viewQuery } from "../requests.js";
import { scene } from "../scene.js";
import { state } from "../state.js";

async function take(file) {
  if (!file) return;
  $("drop").ariaBusy = "true";
  try {
    openDataset(await upload(file));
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
