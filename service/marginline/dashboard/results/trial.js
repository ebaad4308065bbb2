// Reading a file by storing it, without leaving it behind.

import { json, pathOf } from "../api.js";
import { useLayoutEffect, useRef, useState } from "../ui.js";
import { deleteDataset, fileCall } from "./reading.js";

/**
 * The file as a stored dataset, which is deleted again unless `keep` is called.
 * While a reading is under way or has failed, `dataset` is the one before, which cannot be kept.
 */
export function useTrialDataset(file, query) {
  const signature = JSON.stringify(query);
  const [outcome, setOutcome] = useState({});
  const kept = useRef(null);
  useLayoutEffect(() => {
    let wanted = true;
    let stored = null;
    const discard = () => stored && stored !== kept.current && deleteDataset(stored);
    const settle = (fields) => wanted && setOutcome((old) => ({ ...old, signature, ...fields }));
    async function read() {
      stored = await json(fileCall("datasets", file, query));
      if (!wanted) return discard();
      const path = pathOf("datasets", stored.id, "rows");
      const { items } = await json({ path, query: { limit: 3 } });
      settle({ dataset: stored, records: items, error: null });
    }
    read().catch((error) => settle({ error }));
    addEventListener("pagehide", discard);
    return () => {
      wanted = false;
      removeEventListener("pagehide", discard);
      discard();
    };
  }, [signature]);
  const busy = outcome.signature !== signature;
  const keep = () => (kept.current = outcome.dataset);
  return { ...outcome, error: busy ? null : outcome.error, busy, keep };
}
