// A modal dialog that is open for as long as it is rendered.

import { html, useLayoutEffect, useRef } from "../ui.js";

export function Dialog({ id, title, onClose, children }) {
  const dialog = useRef();
  useLayoutEffect(() => {
    const element = dialog.current;
    element.showModal();
    return () => element.close(); // which gives the focus back
  }, []);
  return html`
    <dialog id=${id} ref=${dialog} aria-labelledby="${id}-title" onClose=${onClose}>
      <div class="stack">
        <h2 id="${id}-title">${title}</h2>
        ${children}
      </div>
    </dialog>
  `;
}
