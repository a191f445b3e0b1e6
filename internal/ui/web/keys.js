// Keyboard use. Rows are marked data-row, and a control's own key is its data-press.

import { link } from "./address.js";
import { byId, h } from "./dom.js";
import { showDialog } from "./overlays.js";
import { toggleTheme } from "./theme.js";
import { menu } from "./views/index.js";

const legend = [
  ["1 – 9", "Go to a view"],
  ["j, k", "Next row, previous row"],
  ["Enter", "Open the row"],
  ["←, →", "Move among a lane's marks"],
  ["/", "Search"],
  ["f", "Filter the list"],
  ["m", "Write a message"],
  ["Ctrl Enter", "Send it"],
  ["b", "Show the session's brief"],
  ["c", "Copy the brief"],
  ["u", "Undo the last action"],
  ["t", "Light or dark"],
  ["Esc", "Clear a search, leave a field, or close this"],
  ["?", "Show these keys"],
];

export function showKeys() {
  showDialog(
    "Keys",
    h(
      "dl.keys",
      {},
      legend.map(([keys, effect]) => [h("dt", {}, h("kbd", {}, keys)), h("dd", {}, effect)]),
    ),
  );
}

/** @param {number} step */
function moveRow(step) {
  const rows = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("main [data-row]")]);
  const at = rows.findIndex((row) => (row.closest(".row, .lane") ?? row).contains(document.activeElement));
  rows[at < 0 ? 0 : at + step]?.focus();
}

/** @type {Record<string, () => void>} */
const actions = {
  j: () => moveRow(1),
  k: () => moveRow(-1),
  t: toggleTheme,
  u: () => /** @type {HTMLElement | undefined} */ ([...document.querySelectorAll(".undo")].at(-1))?.click(),
  "?": showKeys,
  "/": () => location.assign(link("search")),
  m: () => location.assign(link("messages", { write: "1" })),
};

/** closeMenus closes those that a node is not in. @param {EventTarget | null} except */
export function closeMenus(except = null) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!(except instanceof Node && menu.contains(except))) menu.removeAttribute("open");
  }
}

/** @param {KeyboardEvent} event */
function escape(event) {
  const { target } = event;
  if (!(target instanceof HTMLElement)) return;
  if (target instanceof HTMLInputElement && target.type === "search") {
    event.preventDefault(); // browsers differ in whether they tell the page that they have emptied it
    target.value = "";
    target.dispatchEvent(new Event("input"));
  }
  target.blur();
  target.closest("details.menu")?.querySelector("summary")?.focus();
  closeMenus();
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || byId("dialog").hasAttribute("open"))
    return;
  if (event.repeat && target instanceof HTMLButtonElement && (key === "Enter" || key === " "))
    return event.preventDefault();
  if (key === "Escape") return escape(event);
  if (target instanceof HTMLElement && target.matches("input:not([type=checkbox]), textarea, select")) return;
  const control = document.querySelector(`main [data-press="${CSS.escape(key)}"]`);
  const view = menu[Number(key) - 1];
  if (control instanceof HTMLElement) {
    control.focus();
    control.click();
  } else if (view) location.assign(link(view));
  else if (Object.hasOwn(actions, key)) actions[key]();
  else return;
  event.preventDefault();
}
