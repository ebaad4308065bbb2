// Sending a file, and the controls for what its text leaves in doubt.

import { pathOf, send } from "../api.js";
import { Menu } from "../panels/fields.js";
import { html } from "../ui.js";

export const AUTOMATIC = [null, "Automatic"];

const ENCODINGS = [
  ["utf-8", "UTF-8"],
  ["utf-16", "UTF-16"],
  ["windows-1252", "Western European"],
  ["windows-1250", "Central European"],
  ["windows-1251", "Cyrillic"],
  ["windows-1253", "Greek"],
  ["windows-1254", "Turkish"],
  ["windows-1255", "Hebrew"],
  ["windows-1256", "Arabic"],
  ["gb18030", "Simplified Chinese"],
  ["big5", "Traditional Chinese"],
  ["cp932", "Japanese"],
  ["cp949", "Korean"],
];

const CONTROLS = {
  decimal: {
    title: "Decimal mark",
    choices: [
      ["point", "Point: 1.5"],
      ["comma", "Comma: 1,5"],
    ],
  },
  header: {
    title: "First row",
    choices: [
      ["true", "Names"],
      ["false", "Data"],
    ],
  },
  dayfirst: {
    title: "Date order",
    choices: [
      ["true", "Day first"],
      ["false", "Month first"],
    ],
  },
  encoding: { title: "Encoding", choices: ENCODINGS },
};

/** `reading` is a query of any route that takes a file. `onChange` gets a name and its value. */
export function ReadingControls({ reading, onChange }) {
  const control = ([name, { title, choices }]) => html`
    <${Menu}
      title=${title}
      options=${[AUTOMATIC, ...choices]}
      value=${reading[name] ?? null}
      set=${(value) => onChange(name, value)}
    />
  `;
  return html`<div class="reading">${Object.entries(CONTROLS).map(control)}</div>`;
}

export function fileCall(path, file, query) {
  const body = new FormData();
  body.append("file", file);
  return { method: "POST", path, query, body };
}

export const deleteDataset = ({ id }) =>
  send({ method: "DELETE", path: pathOf("datasets", id), keepalive: true });
