// The panels that take the user's files in, and those that report on a fit and put it to use.

import { html } from "../ui.js";
import { Datasets } from "./datasets.js";
import { Diagnostics } from "./diagnostics.js";
import { Report } from "./report.js";
import { Threshold } from "./threshold.js";
import { TryText } from "./try-text.js";
import { Upload } from "./upload.js";
import { Use } from "./use.js";

export const OwnData = () => html`<${Upload} /><${Datasets} />`;

export const Results = ({ scene }) =>
  [Report, Diagnostics, TryText, Threshold, Use].map((Panel) => html`<${Panel} scene=${scene} />`);
