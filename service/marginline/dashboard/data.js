// Datasets, and the user's edits to them. A stored dataset never changes, so edits travel inline.

import { get, json, pathOf } from "./api.js";
import { DEFAULT_DATA, DEFAULT_VIEW, navigate } from "./state.js";

/** The most rows that a preview takes, unless the server says otherwise. */
export const MOST_EDITABLE_ROWS = 5000;

/** Menus of a sparse dataset's 50,000 columns would freeze the page. */
export const MOST_LISTED_COLUMNS = 500;

const BLANK = { id: null, name: "drawing", rows: 0, label: "class", columns: [] };

export const isStored = (data) => data.startsWith("ds_");
export const isGenerated = (data) => !isStored(data) && data !== "drawn";

/** Keep the latest answer of `load`, to be reused for as long as its arguments stay the same. */
export function remembered(load) {
  let latest = {};
  return async (...args) => {
    const signature = JSON.stringify(args);
    if (latest.signature !== signature) latest = { signature, answer: load(...args) };
    try {
      return await latest.answer;
    } catch (error) {
      // Input that is wrong or too large stays so. Anything else deserves another try.
      if (![413, 422].includes(error.status) && latest.signature === signature) latest = {};
      throw error;
    }
  };
}

/** Turn to other data. A gamma suits the data that it was chosen for, and so is left behind. */
export const openData = (data, choices) =>
  navigate({ ...DEFAULT_DATA, ...DEFAULT_VIEW, gamma: null, folds: null, ...choices, data });

/** Show a stored dataset. `choices` are fields of the state, such as `label` and `features`. */
export const openDataset = (dataset, choices) => openData(dataset.id, choices);

/** The columns that a fit of this state may draw on. */
export const candidateColumns = (dataset, { label, features }) =>
  dataset.columns.filter(({ name }) => features?.includes(name) ?? name !== (label ?? dataset.label));

export const datasetOf = ({ data, rows, noise }) => findDataset(data, rows, noise);

const findDataset = remembered((data, rows, noise) => {
  if (isGenerated(data)) return generated(data, rows, noise);
  return isStored(data) ? get(pathOf("datasets", data)) : BLANK;
});

/** The name says how the rows were made, so every visit shares one stored copy of them. */
async function generated(kind, rows, noise) {
  const name = [kind, rows !== null && `${rows} rows`, noise !== null && `noise ${noise}`]
    .filter(Boolean)
    .join(", ");
  let cursor = null;
  do {
    const page = await get("datasets", { limit: 100, cursor });
    const found = page.items.find((dataset) => dataset.name === name);
    if (found) return found;
    cursor = page.next;
  } while (cursor);
  const body = withoutNulls({ kind, rows, noise, name });
  return json({ method: "POST", path: "datasets/generate", body });
}

const storedRecords = remembered(async (id) =>
  id ? (await get(pathOf("datasets", id, "rows"), { limit: MOST_EDITABLE_ROWS })).items : [],
);

/** The dataset's records with the edits applied, in a Map by row number. */
export async function editedRecords(dataset, edits) {
  const records = new Map((await storedRecords(dataset.id)).entries());
  for (const [key, cells] of Object.entries(edits ?? {})) {
    const row = Number(key);
    if (cells === null) records.delete(row);
    else records.set(row, { ...records.get(row), ...cells });
  }
  return records;
}

export const withoutNulls = (fields) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
