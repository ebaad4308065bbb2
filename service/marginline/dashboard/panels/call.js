// The curl call for what is on the screen.

import { curl } from "../curl.js";
import { shorten } from "../format.js";
import { html, useLayoutEffect, useRef, useState } from "../ui.js";

export function Call({ scene: { call } }) {
  const [isOpen, setOpen] = useState(false);
  const [attempt, setAttempt] = useState(null);
  const block = useRef();
  const outcome = attempt?.call === call ? attempt?.outcome : null;

  async function copy() {
    try {
      await navigator.clipboard.writeText(curl(call));
      setAttempt({ call, outcome: "copied" });
    } catch {
      // A page served over plain HTTP from another machine may not write to the clipboard.
      setOpen(true);
      setAttempt({ call, outcome: "selected" });
    }
  }
  useLayoutEffect(() => {
    if (outcome === "selected") getSelection().selectAllChildren(block.current);
  }, [attempt]);

  // A call with edited rows is long, so it is only written out while it can be seen.
  const command = isOpen && call ? curl(call) : "";
  return html`
    <details open=${isOpen} onToggle=${({ target }) => setOpen(target.open)}>
      <summary id="curl-title">The call behind it</summary>
      <pre id="curl" ref=${block} class="scroll" tabindex="0" role="group" aria-labelledby="curl-title">${
        outcome === "selected" ? command : shorten(command, 600)
      }</pre>
    </details>
    <button id="copy" disabled=${!call} onClick=${copy}>
      ${{ copied: "Copied", selected: "Selected: copy it" }[outcome] ?? "Copy curl"}
    </button>
  `;
}
