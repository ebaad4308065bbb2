// Typing a text, and seeing which of its words decided the answer.

import { pathOf } from "../api.js";
import { number, rivalsIn } from "../format.js";
import { Problem } from "../problem.js";
import { html, useAnswer, useEffect, useState } from "../ui.js";

const MOST_WORDS = 12;
const TYPING_PAUSE = 200; // milliseconds

export function TryText({ scene }) {
  const { model } = scene;
  const texts = textFeatures(scene);
  if (!texts.length) return null;
  return html`
    <section id="try-text" aria-labelledby="try-title">
      <h2 id="try-title">Try a text</h2>
      ${model
        ? html`<${Trial} key=${texts.join()} model=${model} texts=${texts} />`
        : html`<small>Save the model, then type a text to see the words that decide it.</small>`}
    </section>
  `;
}

function textFeatures({ model, dataset, features }) {
  // With its dataset gone, a model still shows by its top terms that it reads text.
  if (!dataset) return features.length === 1 && model?.separators[0].top_terms ? features : [];
  const texts = dataset.columns.filter(({ type }) => type === "text").map(({ name }) => name);
  return texts.filter((name) => features.includes(name));
}

function Trial({ model, texts }) {
  const [typed, setTyped] = useState(new Map());
  const [paused, setPaused] = useState(typed);
  useEffect(() => {
    const timer = setTimeout(setPaused, TYPING_PAUSE, typed);
    return () => clearTimeout(timer);
  }, [typed]);

  const record = Object.fromEntries(model.features.map((name) => [name, typed.get(name) ?? null]));
  const path = pathOf("models", model.id, "explain");
  const isReady = paused === typed && [...typed.values()].some((text) => text.trim());
  const call = isReady ? { method: "POST", path, body: { records: [record] } } : null;
  const { answer, error } = useAnswer(call);
  const box = (name) => html`
    <label>
      ${name}
      <textarea
        rows="3"
        onInput=${({ target }) => setTyped(new Map(typed).set(name, target.value))}
      ></textarea>
    </label>
  `;
  return html`
    ${texts.map(box)}
    ${texts.length < model.features.length && html`<small>Other columns count as missing.</small>`}
    <div class="stack" role="status">
      ${answer && html`<${Words} item=${answer.items[0]} model=${model} texts=${texts} />`}
    </div>
    <${Problem} error=${error} />
  `;
}

function Words({ item, model, texts }) {
  const words = item.contributions
    .filter(({ feature, value }) => texts.includes(feature) && value !== null)
    .sort((a, b) => Math.abs(b.contribution) - Math.abs(a.contribution))
    .slice(0, MOST_WORDS);
  const [down, up] =
    model.task === "regress" ? ["less", "more"] : rivalsIn(item, model.classes).map(String);
  const word = ({ value, contribution }) => html`
    <li>
      <b>${value}</b>
      <span>${number(Math.abs(contribution), 2)} for ${contribution > 0 ? up : down}</span>
    </li>
  `;
  return html`
    <p>Predicts <b>${String(item.label ?? number(item.score))}</b></p>
    ${words.length
      ? html`<ul id="words">${words.map(word)}</ul>`
      : html`<small>The model knows none of these words.</small>`}
  `;
}
