// What appears over the page: a dialog, and the outcome of an action.

/** @import { Child } from "./types.js" */
import { post } from "./api.js";
import { byId, h } from "./dom.js";
import { sentence } from "./words.js";

const dialog = /** @type {HTMLDialogElement} */ (byId("dialog"));

export const closeDialog = () => dialog.close();

/** @param {string} title @param {Child} content */
export function showDialog(title, content) {
  dialog.ariaLabel = title;
  dialog.replaceChildren(
    h("header", {}, h("h2", {}, title), h("button", { onclick: closeDialog }, "Close")),
    h("div", {}, content),
  );
  dialog.showModal();
}

/** @param {string} words @param {{failed?: boolean, undo?: () => unknown}} options */
export function toast(words, { failed, undo } = {}) {
  const onclick = () => {
    element.remove();
    undo?.();
  };
  const element = h(
    "p.toast",
    { "data-failed": failed },
    h("span", {}, words),
    undo && h("button.undo", { onclick, title: "u" }, "Undo"),
  );
  byId("toasts").append(element);
  setTimeout(() => element.remove(), failed || undo ? 12000 : 4000);
}

/** @param {unknown} error */
export const toastFailure = (error) =>
  toast(sentence(error instanceof Error ? error.message : String(error)), { failed: true });

/** @param {string} text @param {string} confirmation */
export const copy = (text, confirmation) =>
  navigator.clipboard.writeText(text).then(
    () => toast(confirmation),
    () => toast("The browser refused to copy. Select the text instead.", { failed: true }),
  );

/** The requests under way, so that an impatient second click does not repeat one. */
const pending = new Set();

/**
 * act posts, says how it went, and reports success. The live stream redraws the page.
 * @param {string} route
 * @param {object} body
 * @param {string} confirmation which the node's notices follow
 * @param {{project: string, undo?: (result: any) => unknown}} options Naming the project keeps an Undo in it.
 */
export async function act(route, body, confirmation, { project, undo }) {
  const action = JSON.stringify([project, route, body]);
  if (pending.has(action)) return false;
  pending.add(action);
  try {
    const { result, notices } = await post(route, body, { project });
    const words = [confirmation, ...notices.map((notice) => `${sentence(notice)}.`)].join(" ").trim();
    if (words) toast(words, { undo: undo && (() => undo(result)) });
    return true;
  } catch (error) {
    toastFailure(error);
    return false;
  } finally {
    pending.delete(action);
  }
}
