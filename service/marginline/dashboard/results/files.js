// Files that the API makes. A link cannot send the key, so they are fetched and held as blobs.

import { send } from "../api.js";

export const blobUrlOf = async (call) => URL.createObjectURL(await (await send(call)).blob());

export async function download(call, filename) {
  const href = await blobUrlOf(call);
  Object.assign(document.createElement("a"), { href, download: filename }).click();
  URL.revokeObjectURL(href);
}
