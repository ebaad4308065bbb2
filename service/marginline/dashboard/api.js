// The HTTP client. A call is plain data, {method, path, query, body}, so it can be sent or printed.

const ROOT = new URL("..", import.meta.url);

/** A refusal in the API's own words: the `detail` of its problem document. */
export class ApiError extends Error {
  constructor({ detail, status }) {
    super(detail);
    this.status = status;
  }
}

/** The key lives in this tab alone. `ask(reason)` resolves true once the user has given one. */
export const key = {
  get: () => sessionStorage.getItem("marginline-key"),
  set: (value) => sessionStorage.setItem("marginline-key", value),
  ask: async () => false,
};

/** Null values are left out of the query, and a list repeats its name. */
export function urlOf({ path, query = {} }) {
  const url = new URL(path, ROOT);
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values ?? []].flat()) url.searchParams.append(name, value);
  }
  return url;
}

export const pathOf = (...parts) => parts.map(encodeURIComponent).join("/");

export async function send(call) {
  const { method = "GET", body, headers } = call;
  const isJson = body !== undefined && !(body instanceof FormData);
  const response = await fetch(urlOf(call), {
    method,
    body: isJson ? JSON.stringify(body) : body,
    headers: {
      ...(isJson && { "Content-Type": "application/json" }),
      ...(key.get() && { Authorization: `Bearer ${key.get()}` }),
      ...headers,
    },
  }).catch(unreachable);
  if (response.ok) return response;

  const { status, statusText } = response;
  const problem = await response
    .json()
    .catch(() => ({ status, detail: `${status} ${statusText}` }));
  if (status === 401 && (await key.ask(problem.detail))) return send(call);
  throw new ApiError(problem);
}

export const json = async (call) => (await send(call)).json();

export const get = (path, query) => json({ path, query });

/** The server-sent events of a path. `EventSource` cannot send a key, so this reads them itself. */
export async function* events(path) {
  const headers = {};
  // A stream that breaks off is resumed, until the caller has heard enough.
  while (true) {
    for await (const block of blocksOf(await send({ path, headers }))) {
      const field = (name) => block.match(new RegExp(`^${name}: ?([^\n]*)`, "m"))?.[1];
      if (field("id")) headers["Last-Event-ID"] = field("id");
      if (field("data")) yield { type: field("event"), data: JSON.parse(field("data")) };
    }
    await new Promise((resolve) => setTimeout(resolve, 1000));
  }
}

async function* blocksOf(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  try {
    while (true) {
      const { done, value } = await reader.read().catch(() => ({ done: true }));
      if (done) return;
      const blocks = (unread + value).split("\n\n");
      unread = blocks.pop();
      yield* blocks;
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}

function unreachable() {
  throw new ApiError({ detail: "The server cannot be reached. Is it still running?" });
}
