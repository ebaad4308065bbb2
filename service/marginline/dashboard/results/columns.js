// An uploaded table, a column to a line: its type, its first cells, and whether a fit would use it.

import { count, shorten } from "../format.js";
import { Check, Picker } from "../panels/fields.js";
import { html } from "../ui.js";

// Lines for a sparse dataset's 50,000 columns would freeze the page.
export const MOST_COLUMNS = 200;

const TYPES = ["number", "category", "text", "date", "vector"];

export function Columns({ dataset, records, choice, types, stale, isUsed, onType, onTick }) {
  function line(column) {
    const { name, type, missing } = column;
    const isLabel = name === dataset.label;
    const cells = records.map((record) => shorten(String(record[name] ?? "–"), 24));
    return html`
      <li key=${name}>
        <${Check}
          title=${html`<b>${name}</b>`}
          checked=${isUsed(name)}
          disabled=${isLabel || missing === dataset.rows}
          set=${(isTicked) => onTick(name, isTicked)}
        />
        <${Picker}
          aria-label="Type of ${name}"
          options=${TYPES.map((each) => [each])}
          value=${types.get(name) ?? type}
          choose=${(chosen) => onType(name, chosen)}
        />
        <span class="cells">${cells.join(" · ")}</span>
        <small>
          ${isLabel ? "The label. " : choice && !isUsed(name) && whyLeftOut(column, dataset, choice)}
          ${faults(column, dataset)}
        </small>
      </li>
    `;
  }
  const unlisted = dataset.columns.length - MOST_COLUMNS;
  return html`
    <ul id="read-columns" aria-label="Columns" class=${stale ? "stale" : ""}>
      ${dataset.columns.slice(0, MOST_COLUMNS).map(line)}
      ${unlisted > 0 && html`<li>And ${count(unlisted)} more columns.</li>`}
    </ul>
  `;
}

function whyLeftOut({ name, missing }, { rows }, { left_out }) {
  if (missing === rows) return "Left out, as it is empty. ";
  return Object.hasOwn(left_out, name) ? `Left out as ${left_out[name]}. ` : "Left out. ";
}

function faults({ type, missing, stray, min }, { rows }) {
  const doubts = [
    stray && `Cells that are no ${type}: ${count(stray)}. Correct them, or choose another type.`,
    type === "date" && min === null && "To use it, choose the Date order.",
  ].filter(Boolean);
  return html`
    ${0 < missing && missing < rows && `${count(missing)} missing. `}
    <span class="bad">${doubts.join(" ")}</span>
  `;
}
