// The pieces that views share.

/** @import { Child, Edit, Scene, Session } from "./types.js" */
import { adjust, link, linkHere } from "./address.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { about, ago, fullTime, isSession, sentence, shortRef, shownState } from "./words.js";

/** @param {Child} title @param {Child} summary @param {Child[]} controls */
export const heading = (title, summary, ...controls) =>
  h(
    "header.heading",
    { key: "heading" },
    h("div", {}, h("h1", {}, title), h("p.summary", {}, summary)),
    h("div.controls", {}, controls),
  );

/** @param {string} title @param {Child[]} advice */
export const empty = (title, ...advice) => h("div.empty", { key: "empty" }, h("h2", {}, title), h("p", {}, advice));

/** prose sets the `commands` in one of the product's own sentences as code. @param {string} words */
export const prose = (words) =>
  sentence(words)
    .split("`")
    .map((part, i) => (i % 2 ? h("code", {}, part) : part));

/** @param {string[]} list */
export const notices = (list) => list.map((words) => h("p.notice", { key: words }, prose(words)));

/** @param {Child} words @param {string} [tone] */
export const tag = (words, tone) => h("span.tag", { "data-tone": tone }, words);

/** @param {string} kind */
export const conflictTag = (kind) =>
  tag(kind, kind === "file" ? "" : ["merge", "overwrite", "broken"].includes(kind) ? "red" : "amber");

/** @param {Session} session */
export function stateOf(session) {
  const state = shownState(session);
  return h("span.state", { "data-state": state }, state);
}

/** @param {string} time */
export const when = (time) => h("time", { datetime: time, title: fullTime.format(new Date(time)) }, ago(time));

/** @param {string} name */
export const branch = (name) => name && h("span.branch", {}, icon("branch"), h("span.clip", {}, name));

/** who names a session, person or checkout. @param {Scene} scene @param {string} ref */
export function who({ sessions }, ref) {
  if (!isSession(ref)) return h("span.who", { title: ref }, shortRef(ref));
  const session = sessions.get(ref);
  return h("a.who.ref", { href: link("session", { ref }), title: session ? about(session) : ref }, shortRef(ref));
}

/**
 * choice is a row of links that set one parameter.
 * @param {string} name
 * @param {string} chosen
 * @param {Record<string, string>} labels
 */
export const choice = (name, chosen, labels) =>
  h(
    "div.choice",
    { role: "group", "aria-label": name },
    Object.entries(labels).map(([value, label]) =>
      h("a", { href: linkHere({ [name]: value }), "aria-current": value === chosen && "true" }, label),
    ),
  );

/** @param {Scene} scene @param {string} placeholder */
export const filterBox = ({ params }, placeholder) =>
  h("input", {
    type: "search",
    placeholder,
    "aria-label": placeholder,
    value: params.filter,
    "data-press": "f",
    oninput: (event) => adjust({ filter: event.target.value }),
  });

/** rowLimit is how many rows the address asks for. @param {Pick<Scene, "params">} scene @param {number} usual */
export const rowLimit = ({ params }, usual) => Math.max(Math.floor(Number(params.rows)) || usual, 1);

/** more says that a list was cut, and lengthens it. @param {number} shown @param {number} total */
export const more = (shown, total) =>
  shown < total &&
  h(
    "p.more",
    { key: "more" },
    `${shown.toLocaleString("en")} of ${total.toLocaleString("en")} shown`,
    h("button", { onclick: () => adjust({ rows: String(shown * 3) }) }, "Show more"),
  );

/** @param {{added: number, removed: number}} counts */
export const lineCounts = ({ added, removed }) =>
  h(
    "span.counts",
    {},
    (added > 0 || !removed) && h("ins", {}, `+${added}`),
    removed > 0 && h("del", {}, `−${removed}`),
  );

/** @param {Edit} edit */
export const editLine = (edit) =>
  h(
    "li.edit",
    {},
    h("span.path", {}, edit.from && `${edit.from} → `, edit.path),
    edit.op !== "modify" && tag(edit.op),
    h("span.dim.clip", {}, edit.symbols?.join(", ")),
    lineCounts(edit),
  );

/** output shows what a program printed. It takes the focus, so that the keys can scroll it. @param {string} text */
export const output = (text) => h("pre.output.text", { tabindex: 0 }, text);

/** @param {string} name @param {string} title @param {Child} aside @param {Child[]} rows */
export const card = (name, title, aside, ...rows) =>
  h(`section.card.${name}`, { key: name }, h("header", {}, h("h2.grow", {}, title), aside), rows);
