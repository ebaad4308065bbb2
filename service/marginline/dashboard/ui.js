// What every component is made with. Preact writes strings as text, so no name can become markup.

import { json } from "./api.js";
import htm from "./vendor/htm.js";
import { useEffect, useRef, useState } from "./vendor/preact-hooks.js";
import { h } from "./vendor/preact.js";

export { useEffect, useLayoutEffect, useMemo, useRef, useState } from "./vendor/preact-hooks.js";
export { render } from "./vendor/preact.js";

export const html = htm.bind(h);

/**
 * The `answer` of `load`, which is run again when its `inputs` change, and its `error` if it failed.
 * The last answer stands until another comes, and one that comes too late is dropped.
 */
export function useLatest(load, inputs) {
  const [outcome, setOutcome] = useState({});
  useEffect(() => {
    let wanted = true;
    load().then(
      (answer) => wanted && setOutcome({ answer }),
      (error) => wanted && setOutcome(({ answer }) => ({ answer, error })),
    );
    return () => (wanted = false);
  }, inputs);
  return outcome;
}

/** The `answer` to a call, or its `error`; neither while it is under way, or if `call` is null. */
export function useAnswer(call) {
  const signature = JSON.stringify(call);
  async function ask() {
    const outcome = call && (await json(call).then((answer) => ({ answer }), (error) => ({ error })));
    return { signature, ...outcome };
  }
  const latest = useLatest(ask, [signature]).answer;
  return latest && latest.signature === signature ? latest : {};
}

/** `run` does `work`, unless it is still `busy` with it. `error` is why it last failed. */
export function useAction(work) {
  const running = useRef(false);
  const [status, setStatus] = useState({});
  async function run(...args) {
    if (running.current) return;
    running.current = true;
    setStatus({ busy: true });
    try {
      await work(...args);
      setStatus({});
    } catch (error) {
      setStatus({ error });
    } finally {
      running.current = false;
    }
  }
  return { run, ...status };
}
