// The progress of the job on the screen, and the list of the server's jobs.

import { get, pause } from "../api.js";
import { count, moment, number, percent } from "../format.js";
import { cancelJob, jobNames, run } from "../jobs.js";
import { inPageTerms } from "../problem.js";
import { state } from "../state.js";
import { html, useEffect, useState } from "../ui.js";

const MOST_ENDED = 5;
const ENDINGS = { succeeded: "Done", failed: "Failed", cancelled: "Cancelled" };

const isUnfinished = (job) => !(job.state in ENDINGS);

export function Progress() {
  if (!run) return null;
  const { progress, epoch, duality_gap } = run.latest ?? {};
  const figures = [
    run.latest ? percent(progress) : "Waiting to start…",
    epoch && `epoch ${count(epoch)}`,
    duality_gap && `duality gap ${number(duality_gap, 2)}`,
  ];
  const status = run.isCutOff ? "Reconnecting…" : figures.filter(Boolean).join(" · ");
  return html`<div id="job" class="toolbar">
    <progress key=${Boolean(run.latest)} aria-label="Training progress" value=${progress}></progress>
    <span id="job-status">${status}</span>
    <button id="cancel" onClick=${() => cancelJob(state.job)}>Cancel</button>
  </div>`;
}

/** The newest jobs, asked for again for as long as any of them is unfinished. */
export function useJobs() {
  const [jobs, setJobs] = useState([]);
  useEffect(() => {
    let wanted = true;
    async function poll() {
      let again = true;
      try {
        const { items } = await get("jobs", { limit: 50 });
        if (wanted) setJobs(items);
        again = items.some(isUnfinished);
      } catch (error) {
        again = error.isOutage;
      }
      await pause();
      if (again && wanted) poll();
    }
    poll();
    return () => (wanted = false);
  }, [state.job, jobNames.size]);
  return jobs;
}

export function Jobs({ jobs, open }) {
  if (!jobs.length) return null;
  const unfinished = jobs.filter(isUnfinished);
  const ended = jobs.filter((job) => !isUnfinished(job)).slice(0, MOST_ENDED);
  const entry = (job) => html`<${Job} key=${job.id} job=${job} open=${open} />`;
  return html`<section id="jobs" aria-labelledby="jobs-title">
    <h2 id="jobs-title">Jobs</h2>
    ${unfinished.length > 0 && html`<ul class="scroll">${unfinished.map(entry)}</ul>`}
    ${ended.length > 0 &&
    html`<details>
      <summary>Recently ended</summary>
      <ul>${ended.map(entry)}</ul>
    </details>`}
  </section>`;
}

function statusOf(job) {
  if (job.state === "running") return `Running · ${percent(job.progress)}`;
  if (job.state === "queued") return job.ahead ? `Waiting · ${count(job.ahead)} ahead` : "Next in line";
  return [ENDINGS[job.state], job.state === "failed" && inPageTerms(job.error.detail)].filter(Boolean).join(": ");
}

function Job({ job, open }) {
  const name = jobNames.get(job.id) ?? moment(job.created_at);
  return html`<li data-job=${job.id}>
    <span><b>${name}</b><small>${statusOf(job)}</small></span>
    ${isUnfinished(job) &&
    html`<button aria-label="Cancel ${name}" onClick=${() => cancelJob(job.id)}>Cancel</button>`}
    ${job.model_id &&
    html`<button aria-label="Open ${name}" onClick=${() => open(job.model_id)}>Open</button>`}
  </li>`;
}
