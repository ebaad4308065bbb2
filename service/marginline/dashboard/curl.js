// A call as a shell command.

import { key, urlOf } from "./api.js";

// Systems cap the length of one argument, so a longer body goes through standard input.
const LONGEST_ARGUMENT = 4000;

/** Inside single quotes a shell expands nothing, and only the quote itself needs care. */
const quote = (text) => `'${text.replaceAll("'", String.raw`'\''`)}'`;

export function curl(call) {
  const words = [`curl ${quote(urlOf(call).href)}`];
  if (key.get()) words.push('-H "Authorization: Bearer $MARGINLINE_API_KEY"');
  if (call.body) {
    const body = JSON.stringify(call.body);
    words.push(
      body.length > LONGEST_ARGUMENT ? `-d @- <<'JSON'\n${body}\nJSON` : `-d ${quote(body)}`,
    );
  }
  return words.join(" \\\n  ");
}
