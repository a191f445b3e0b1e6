// Conflicts by file: who collides with whom, and each side's change as a diff.

/** @import { Conflict, FetchingView, Line, Scene, Side, SideLines } from "../types.js" */
import { link } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { act } from "../overlays.js";
import { branch, conflictTag, empty, filterBox, heading, more, notices, output, rowLimit, tag, who } from "../parts.js";
import { about, groupBy, isSession, lineRanges, matches, plural, sentence, shortRef } from "../words.js";

/** How many of a file's conflicts its card has among others. */
const pairsShown = 4;

/**
 * What each kind or cause means, for its two sides.
 * @type {Record<string, (first: string, second: string) => string>}
 */
const meanings = {
  file: (a, b) => `${a} and ${b} both changed this file.`,
  symbol: (a, b) => `${a} and ${b} changed the same declaration.`,
  dependency: (a, b) => `${a} changed what ${b} relies on.`,
  added: (a, b) => `${a} and ${b} add the same name.`,
  read: (a, b) => `${a} changed a signature that ${b} has read.`,
  used: (a, b) => `${a} changed a signature that ${b} newly uses.`,
  claim: (a, b) => `${b} edited what ${a} has claimed.`,
  merge: (a, b) => `Git would stop on merging ${a} and ${b}.`,
  broken: (a, b) => `${a} and ${b} merge, and the check then fails.`,
  overwrite: (a, b) => `${b} undid lines that ${a} had just written.`,
};

/** @param {Side} side */
const isTarget = (side) => side.checkout.startsWith("branch:");

/** sideNames are branches where those differ, with their people where those do. @param {Conflict} conflict */
export function sideNames({ sides }) {
  const [a, b] = sides;
  return sides.map((side) => {
    const name =
      (a.branch !== b.branch || isTarget(side)) && side.branch ? side.branch : side.sessions.map(shortRef).join(", ");
    return a.owner && b.owner && a.owner !== b.owner && !isTarget(a) && !isTarget(b) && name !== side.owner
      ? `${name} (${side.owner})`
      : name;
  });
}

/** @type {FetchingView} */
export async function conflicts(scene) {
  const {
    overview: { conflicts: all, notices: warnings },
    params: { file, filter },
  } = scene;
  const files = groupBy(all, (conflict) => conflict.path);
  /** @param {Conflict} conflict */
  const passes = ({ path, kind, sessions, symbols, sides }) =>
    matches(filter, path, kind, ...sessions, ...symbols, ...sides.flatMap((side) => [side.owner ?? "", side.branch]));
  const found = files.filter(([path, its]) => (!file || path === file) && its.some(passes));
  const shown = found.slice(0, rowLimit(scene, 10));
  const summary =
    all.length > 0
      ? `${plural(all.length, "conflict")} in ${plural(files.length, "file")}, the gravest first`
      : "None standing";
  return [
    heading(
      "Conflicts",
      summary,
      file ? h("a.button", { href: link("conflicts") }, "All files") : filterBox(scene, "Filter conflicts"),
    ),
    notices(scene.desk.stale_since ? [] : warnings),
    await Promise.all(shown.map(([path, its]) => fileCard(scene, path, its))),
    all.length === 0 &&
      empty("No conflicts", "When two sessions change the same file, on this host or another, both sides appear here."),
    all.length > 0 &&
      shown.length === 0 &&
      empty(
        "No conflict matches",
        file
          ? `There is none in ${file} now.`
          : "The filter looks at paths, kinds, symbols, people, branches and refs.",
      ),
    more(shown.length, found.length),
  ];
}

/** @param {Scene} scene @param {string} path @param {Conflict[]} all */
async function fileCard(scene, path, all) {
  const { project, params } = scene;
  const listed = all.slice(0, params.file ? rowLimit(scene, 20) : pairsShown);
  const texts = await Promise.all(listed.map(({ id }) => get("lines", { id })));
  if (texts.every((text) => text.ended)) return false;
  /** A side that is party to several conflicts is shown once. @type {Map<string, Element>} */
  const panels = new Map();
  for (const [at, conflict] of listed.entries()) {
    const text = texts[at];
    if (text.ended || conflict.kind === "broken") continue;
    for (const [i, side] of conflict.sides.entries()) {
      const lines = i === 0 && conflict.lost ? lostLines(side, conflict.lost) : text.sides[i];
      panels.set(
        JSON.stringify([side.checkout, side.sessions, side.path, lines.lines]),
        sidePanel(scene, path, side, lines),
      );
    }
  }
  /** @param {{resolved: Conflict[]}} result */
  const undo = ({ resolved }) =>
    act("resolve/undo", { ids: resolved.map(({ id }) => id) }, `${path} is in conflict again.`, { project });
  const resolve = () => act("resolve", { files: [path] }, `Resolved ${path}.`, { project, undo });
  return h(
    "article.card.conflict",
    { key: path, tabindex: -1, "data-row": true },
    h(
      "header",
      {},
      h("h2.path.grow", {}, path),
      h(
        "button.resolve",
        { onclick: resolve, title: "Clear this file's conflicts as they stand. A further change raises a new one." },
        all.length > 1 ? `Resolve all ${all.length}` : "Resolve",
      ),
    ),
    listed.map(pairRow),
    listed.length < all.length &&
      h(
        "div.row",
        {},
        params.file
          ? more(listed.length, all.length)
          : h("a.link", { href: link("conflicts", { file: path }) }, `All ${all.length} conflicts in this file`),
      ),
    panels.size > 0 && h("div.sides", { key: "sides" }, [...panels.values()]),
  );
}

/** @param {Conflict} conflict */
function pairRow(conflict) {
  const { id, kind, cause, symbols, muted, note, additive, renamed, failure } = conflict;
  const [first, second] = sideNames(conflict);
  const remarks = [
    (meanings[kind === "dependency" ? (cause ?? kind) : kind] ?? meanings.file)(first, second),
    additive && "Both only add lines at one place, so keeping both settles it.",
    ...(renamed ?? []).map((name) => `${name.old} is now ${name.new}.`),
    note && `${sentence(note)}.`,
  ];
  return h(
    "div.row.pair",
    { key: id },
    h("span", {}, conflictTag(kind)),
    h(
      "div.what",
      {},
      h("p", {}, remarks.filter(Boolean).join(" "), " ", muted && tag("muted")),
      failure && output(failure),
    ),
    h("span.path.dim", {}, symbols.join(", ")),
  );
}

/** @param {Side} side @param {string[]} lost @returns {SideLines} */
const lostLines = (side, lost) => ({
  lines: lost.map((text, i) => ({ number: (side.lines[0]?.start ?? 1) + i, text, removed: true })),
});

/** @param {Scene} scene @param {string} path @param {Side} side @param {SideLines} text */
function sidePanel(scene, path, side, text) {
  const session = scene.sessions.get(side.sessions[0]);
  const title = isTarget(side)
    ? `${side.branch}, the target`
    : session
      ? about(session)
      : side.branch || "No known session";
  return h(
    "div.side",
    {},
    h(
      "div.what",
      {},
      h("strong.clip", {}, title),
      h(
        "span.facts",
        {},
        isTarget(side)
          ? "What the other side has to land on"
          : [
              h("span.owner", {}, side.owner, side.host !== side.owner && ` on ${side.host}`),
              side.sessions.filter(isSession).map((ref) => who(scene, ref)),
              branch(side.branch),
            ],
        side.path !== path && h("span.path", {}, side.path),
        side.uncommitted && tag("uncommitted"),
        side.left_behind && tag("left behind"),
      ),
    ),
    text.lines.length > 0
      ? h(
          "div.code",
          { tabindex: 0 },
          text.lines.map(codeLine),
          text.cut && h("div.line.dim", {}, h("span.number", {}, "⋯"), `Cut. In all: ${lineRanges(side.lines)}`),
        )
      : h(
          "div.ranges",
          {},
          withoutLines(side, text).map((words, i) => h(i ? "span" : "strong", {}, words)),
        ),
  );
}

/**
 * withoutLines gives a title and a sentence for a side that has no code to show.
 * @param {Side} side
 * @param {SideLines} text
 */
function withoutLines(side, { op, from, binary, missing }) {
  if (op === "delete") return ["Deleted", "This side removes the whole file."];
  if (binary)
    return [
      "Binary file",
      `This side ${op === "create" ? "adds" : "changes"} it. It is binary or very large, so it has no lines to compare.`,
    ];
  if (missing) return [sentence(lineRanges(side.lines)), `${sentence(missing)}.`];
  if (from) return ["Renamed", `This side moves ${from} to ${side.path}.`];
  return ["The file as a whole", "This side has no particular lines."];
}

/** @param {Line} line @param {number} i @param {Line[]} all */
function codeLine({ number, text, changed, removed }, i, all) {
  const before = all[i - 1];
  const afterGap = before && !removed && !before.removed && before.number !== number - 1;
  return h(
    "div.line",
    { "data-changed": changed, "data-removed": removed, "data-after-gap": afterGap },
    h("span.number", {}, number),
    h("span.sign", {}, removed ? "−" : changed ? "+" : " "),
    h("span", {}, text),
  );
}
