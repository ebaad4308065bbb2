// The loop of the page: a control changes the state, the state gives a scene, the panels show it.

import { $ } from "./dom.js";
import { showCall } from "./panels/call.js";
import { showData } from "./panels/data.js";
import { showLearner } from "./panels/learner.js";
import { showModels } from "./panels/models.js";
import { showNotices } from "./panels/notices.js";
import "./panels/page.js";
import { showReport } from "./panels/report.js";
import { showTimeline } from "./panels/timeline.js";
import { showTraining } from "./panels/training.js";
import { Stage } from "./plot/stage.js";
import { loadScene, scene } from "./scene.js";
import { state, watch } from "./state.js";
import { html, render } from "./ui.js";

/** A panel that draws a component into the element with this id. */
const mount = (Component, id) => (scene) => render(html`<${Component} scene=${scene} />`, $(id));

const PANELS = [
  showData,
  showLearner,
  mount(Stage, "view"),
  showTimeline,
  showTraining,
  showNotices,
  showReport,
  showCall,
  showModels,
];

const page = document.querySelector("main");

/** One scene loads at a time, and always the newest, so a fast drag never queues up requests. */
async function refresh() {
  if (page.ariaBusy === "true") return;
  page.ariaBusy = "true";
  try {
    while (scene.state !== state) {
      const patience = setTimeout(() => $("plot")?.classList.add("waiting"), 400);
      await loadScene(state);
      clearTimeout(patience);
      $("plot")?.classList.remove("waiting");
      for (const show of PANELS) show(scene);
    }
  } finally {
    page.ariaBusy = "false";
  }
}

watch(refresh);
