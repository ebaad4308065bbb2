// What every component is made with. Preact writes strings as text, so no name can become markup.

import { json } from "./api.js";
import htm from "./vendor/htm.js";
import { useEffect, useRef, useState } from "./vendor/preact-hooks.js";
import { h } from "./vendor/preact.js";

export { useEffect, useLayoutEffect, useMemo, useRef, useState } from "./vendor/preact-hooks.js";
export { render } from "./vendor/preact.js";

export const html = htm.bind(h);

/** The `answer` to a call, or its `error`; neither while it is under way, or if `call` is null. */
export function useAnswer(call) {
  const signature = JSON.stringify(call);
  const [outcome, setOutcome] = useState({});
  useEffect(() => {
    let wanted = Boolean(call);
    const settle = (fields) => wanted && setOutcome({ signature, ...fields });
    if (call) json(call).then((answer) => settle({ answer }), (error) => settle({ error }));
    return () => (wanted = false);
  }, [signature]);
  return outcome.signature === signature ? outcome : {};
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
