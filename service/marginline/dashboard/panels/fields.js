// Controls. One that has a `name` reads and writes that field of the state, unless told otherwise.

import { number } from "../format.js";
import { DEFAULT_LEARNER, revise, state } from "../state.js";
import { html, useState } from "../ui.js";

const setter = (name) => (value) => revise({ [name]: value });

/** What is being typed stays in the box, whatever is drawn meanwhile, until it is entered. */
export function TypedInput({ value, enter, ...attributes }) {
  const [typed, setTyped] = useState(null);
  function finish({ target }) {
    if (!target.reportValidity()) return;
    setTyped(null);
    enter(target);
  }
  return html`<input
    ...${attributes}
    value=${typed ?? value}
    onInput=${({ target }) => setTyped(target.value)}
    onChange=${finish}
  />`;
}

export function NumberField({ name, title, set = setter(name), ...limits }) {
  const enter = ({ value, valueAsNumber }) =>
    set(value === "" ? (DEFAULT_LEARNER[name] ?? null) : valueAsNumber);
  return html`<label>
    ${title}
    <${TypedInput}
      type="number"
      name=${name}
      placeholder="default"
      ...${limits}
      value=${state[name] ?? ""}
      enter=${enter}
    />
  </label>`;
}

/** `options` are [value, text] pairs, among which null is a value too. The text may be left out. */
export const Picker = ({ options, value, choose, ...attributes }) =>
  html`<select
    ...${attributes}
    value=${value ?? ""}
    onChange=${({ target }) => choose(options[target.selectedIndex][0])}
  >
    ${options.map(([each, text]) => html`<option key=${each} value=${each ?? ""}>${text ?? each}</option>`)}
  </select>`;

export const Menu = ({ name, title, options, value = state[name], set = setter(name) }) =>
  html`<label>${title}<${Picker} id=${name} options=${options} value=${value} choose=${set} /></label>`;

export const Segments = ({ name, title, options, value = state[name], set = setter(name) }) =>
  html`<fieldset class="segments">
    <legend class="unseen">${title}</legend>
    ${options.map(
      ([each, text]) =>
        html`<label>
          <input
            type="radio"
            name=${name}
            value=${each}
            checked=${each === value}
            onChange=${() => set(each)}
          />${text}
        </label>`,
    )}
  </fieldset>`;

export const Check = ({ title, set, ...attributes }) =>
  html`<label class="check">
    <input type="checkbox" ...${attributes} onChange=${({ target }) => set(target.checked)} />
    ${title}
  </label>`;

/** A logarithmic slider: `min` and `max` are powers of ten. `text` stands in for its value. */
export function Slider({ name, title, value = state[name], text, children, ...attributes }) {
  const shown = text || number(value, 3);
  const slide = ({ target }) => revise({ [name]: Number((10 ** target.value).toPrecision(2)) });
  return html`<div class="slider">
    <label for=${name}>${title}</label>
    ${children}
    <span id="${name}-value">${shown}</span>
    <input
      id=${name}
      type="range"
      step="0.1"
      ...${attributes}
      value=${Math.log10(value)}
      aria-valuetext=${shown}
      onInput=${slide}
    />
  </div>`;
}
