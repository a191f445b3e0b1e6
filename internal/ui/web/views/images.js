// A round's images. An <img> cannot send the token, so each is fetched into a blob.

import { Refusal, get } from "../api.js";
import { h } from "../dom.js";
import { showDialog } from "../overlays.js";
import { tag } from "../parts.js";

/** @type {Map<string, string>} */
const addresses = new Map();

/** @param {string} ref @param {string} path */
async function addressOf(ref, path) {
  if (!addresses.has(path)) {
    const { media_type: type, data } = await get("image", { ref, path });
    const bytes = Uint8Array.from(atob(data), (character) => character.charCodeAt(0));
    addresses.set(path, URL.createObjectURL(new Blob([bytes], { type })));
  }
  return addresses.get(path);
}

/** @param {string} ref @param {string | undefined} path */
export async function thumbnail(ref, path) {
  if (!path) return tag("an image that is not on this host");
  try {
    const src = await addressOf(ref, path);
    const image = () => h("img", { src, alt: "An image attached to the prompt" });
    return h("button.thumbnail", { title: "Enlarge", onclick: () => showDialog("Image", image()) }, image());
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return tag(error.message);
  }
}
