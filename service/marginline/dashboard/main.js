// The loop of the page: a control changes the state, the state gives a scene, the panels show it.

import { followJob, runOf } from "./jobs.js";
import { withWeights } from "./live.js";
import { Call } from "./panels/call.js";
import { Columns, Source } from "./panels/data.js";
import { Learner } from "./panels/learner.js";
import { Library } from "./panels/models.js";
import { Notices, Toast } from "./panels/notices.js";
import { PageLinks } from "./panels/page.js";
import { Progress } from "./panels/jobs.js";
import { ErrorByEpoch, Timeline } from "./panels/timeline.js";
import { Actions } from "./panels/training.js";
import { Stage } from "./plot/stage.js";
import { OwnData, Results } from "./results/results.js";
import { refreshScene, scene } from "./scene.js";
import { state, watch } from "./state.js";
import { html, render } from "./ui.js";

/** A run's newest weights are drawn over the scene that it was started from, and over no other. */
function LiveStage({ scene }) {
  const latest = runOf(scene)?.latest;
  return html`<${Stage} scene=${latest?.weights ? withWeights(scene, latest) : scene}>
    <${Progress} /><${Timeline} scene=${scene} /><${Notices} scene=${scene} />
  <//>`;
}

// Each of these is drawn into the element of index.html that has its key for an id.
const FRAME = { links: PageLinks, news: Toast, "own-data": OwnData };
const CONTROLS = { "data-source": Source, columns: Columns, learner: Learner, training: Actions };
const PROGRESS = { stage: LiveStage, "error-by-epoch": ErrorByEpoch, training: Actions };
const RESULTS = { fit: Results, library: Library, call: Call };

const page = document.querySelector("main");
let progressFrame;

function draw(panels) {
  for (const [id, Panel] of Object.entries(panels)) {
    render(html`<${Panel} scene=${scene} />`, document.getElementById(id));
  }
}

function showScene() {
  draw({ ...CONTROLS, ...PROGRESS, ...RESULTS });
  page.ariaBusy = scene.state !== state;
}

/** Events can come faster than the screen is drawn. */
function showProgress() {
  cancelAnimationFrame(progressFrame);
  progressFrame = requestAnimationFrame(() => draw(PROGRESS));
}

draw(FRAME);
watch(() => {
  page.ariaBusy = true;
  draw(CONTROLS);
  followJob(showProgress);
  refreshScene(showScene);
});
