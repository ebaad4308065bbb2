// Refusals and warnings, each with a way on.

import { ApiError } from "../api.js";
import { inPageTerms } from "../problem.js";
import { navigate, revise, state, update, watch } from "../state.js";
import { html, useLayoutEffect, useState } from "../ui.js";

export function Notices({ scene }) {
  const { refusal, diagnostics } = scene;
  const diagnosed = new Set(diagnostics.map(({ detail }) => detail));
  const warnings = scene.warnings.filter((warning) => !diagnosed.has(warning));
  // Those about the picture come last from the API, and matter most here.
  const ordered = [...new Set(warnings)].reverse();
  return html`
    <p id="refusal" class="notice error" role="alert">${refusal && inPageTerms(refusal.message)}</p>
    ${refusal && html`<${WayOn} scene=${scene} />`}
    <ul id="warnings" class="notice" tabindex="0" aria-label="Warnings">
      ${ordered.map((warning) => html`<li>${inPageTerms(warning)}</li>`)}
    </ul>
  `;
}

function WayOn({ scene: { refusal, state: shown } }) {
  const button = (text, act) => html`<button class="way-on" onClick=${act}>${text}</button>`;
  if (refusal.isOutage || refusal.status === 401) return button("Try again", () => update({}));
  const isGone = refusal.status === 404 && shown.model;
  return isGone && button("Preview its settings", () => revise({}));
}

/** What went wrong with an action, or what it took away. */
export function Toast() {
  const [{ error, edited }, setNews] = useState({});

  useLayoutEffect(() => {
    // A refusal that no handler caught ends up here, so handlers need no try and catch of their own.
    addEventListener("unhandledrejection", (event) => {
      if (!(event.reason instanceof ApiError)) return;
      event.preventDefault();
      setNews({ error: event.reason });
    });
    let before = state;
    watch(() => {
      const lostEdits = before.edits && !state.edits && { edited: before };
      const keepsOffer = !state.edits && state.data === before.data;
      setNews((news) => lostEdits || (keepsOffer && news.edited ? news : {}));
      before = state;
    });
  }, []);

  return html`<div id="toast" class="notice ${error ? "error" : ""}" hidden=${!error && !edited}>
    <p id="toast-text" role="alert">
      ${error ? inPageTerms(error.message) : edited && "Your changes to the points were put aside."}
    </p>
    ${edited && html`<button onClick=${() => navigate(edited)}>Undo</button>`}
    <button onClick=${() => setNews({})}>Dismiss</button>
  </div>`;
}
