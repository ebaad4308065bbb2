// Everything that is said of the fit on the screen, and that can be done with it.

import { html } from "../ui.js";
import { Diagnostics } from "./diagnostics.js";
import { Report } from "./report.js";
import { Threshold } from "./threshold.js";
import { TryText } from "./try-text.js";
import { Use } from "./use.js";

export const Results = ({ scene }) =>
  [Report, Diagnostics, TryText, Threshold, Use].map((Panel) => html`<${Panel} scene=${scene} />`);
