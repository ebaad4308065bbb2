// The HTTP client. A call is plain data, {method, path, query, body}, so it can be sent or printed.

const ROOT = new URL("..", import.meta.url);

const NO_KEY = "This server needs a key. Whoever runs it can give you one.";
const WRONG_KEY = "The server did not accept that key. It may be mistyped, or have been replaced.";

/** A refusal in the API's own words: the `detail` of its problem document. */
export class ApiError extends Error {
  constructor({ detail, status }) {
    super(detail);
    this.status = status;
  }

  /** The server, or a proxy before it, is away. The same call may well succeed later. */
  get isOutage() {
    return [undefined, 429, 502, 503, 504].includes(this.status);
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
  const { method = "GET", body, headers, keepalive } = call;
  const isJson = body !== undefined && !(body instanceof FormData);
  const sentKey = key.get();
  const response = await fetch(urlOf(call), {
    method,
    keepalive,
    body: isJson ? JSON.stringify(body) : body,
    headers: {
      ...(isJson && { "Content-Type": "application/json" }),
      ...(sentKey && { Authorization: `Bearer ${sentKey}` }),
      ...headers,
    },
  }).catch(unreachable);
  if (response.ok) return response;

  const { status, statusText } = response;
  const problem = await response
    .json()
    .catch(() => ({ status, detail: `${status} ${statusText}` }));
  if (status !== 401) throw new ApiError(problem);
  const detail = sentKey ? WRONG_KEY : NO_KEY;
  if (key.get() !== sentKey || (await key.ask(detail))) return send(call);
  throw new ApiError({ status, detail });
}

export const json = async (call) => (await send(call)).json().catch(unreachable);

export const get = (path, query) => json({ path, query });

export const pause = () => new Promise((resolve) => setTimeout(resolve, 1000));

/**
 * The server-sent events of a path, until the stream ends or breaks off. `EventSource` cannot send
 * a key, so this reads them itself. `after` is the id of the last event that was heard before.
 */
export async function* events(path, after) {
  const headers = after ? { "Last-Event-ID": after } : {};
  for await (const block of blocksOf(await send({ path, headers }))) {
    const field = (name) => block.match(new RegExp(`^${name}: ?([^\n]*)`, "m"))?.[1];
    if (field("data")) yield { id: field("id"), type: field("event"), data: JSON.parse(field("data")) };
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
