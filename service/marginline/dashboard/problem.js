// An error or a warning of the API, for someone who has this page and not its fields.

import { html } from "./ui.js";

export const inPageTerms = (text) => text;

export const Problem = ({ error }) =>
  error && html`<p class="notice error" role="alert">${inPageTerms(error.message)}</p>`;
