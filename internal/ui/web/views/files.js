// The map of which sessions touch which files: a row for each file, a column for each session.

/** @import { Change, FetchingView, Scene } from "../types.js" */
import { link } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { conflictTag, empty, filterBox, heading, lineCounts, more, notices, rowLimit, who } from "../parts.js";
import { about, groupBy, matches, plural } from "../words.js";

const mostColumns = 24;

/** @typedef {{path: string, names: string[], changes: Change[], refs: Set<string>, conflict?: string}} File */

/** @type {FetchingView} */
export async function files(scene) {
  const answer = await get("changes");
  const all = filesOf(scene, answer.changes);
  const found = all.filter(({ names, refs }) => matches(scene.params.filter, ...names, ...refs));
  const shown = found.slice(0, rowLimit(scene, 80));
  const refs = [...new Set(shown.flatMap((file) => [...file.refs]))];
  const columns = refs.slice(0, mostColumns).sort();
  const shared = all.filter((file) => file.refs.size > 1).length;
  return [
    heading(
      "Files",
      `${plural(all.length, "changed file")} · ${shared} touched by more than one session`,
      filterBox(scene, "Filter files or sessions"),
    ),
    notices(answer.notices),
    notices(
      refs.length > mostColumns
        ? [`${mostColumns} of ${refs.length} sessions have a column. Filter by a file or a ref to see the others.`]
        : [],
    ),
    all.length === 0 &&
      empty(
        "No changed files",
        "When a session edits a file, it appears here, with a column for each session that touches it.",
      ),
    all.length > 0 && shown.length === 0 && empty("No file matches", "The filter looks at paths and refs."),
    shown.length > 0 &&
      h(
        "div.card.map",
        { key: "map", tabindex: 0 },
        h(
          "table",
          {},
          h(
            "thead",
            {},
            h(
              "tr",
              {},
              h("th", { scope: "col" }, "File"),
              columns.map((ref) => columnHead(scene, ref)),
            ),
          ),
          h(
            "tbody",
            {},
            shown.map((file) => fileRow(file, columns)),
          ),
        ),
      ),
    more(shown.length, found.length),
  ];
}

/**
 * filesOf puts first the files in conflict, and then those that most sessions touch.
 * @param {Scene} scene
 * @param {Change[]} changes
 */
function filesOf({ overview }, changes) {
  // A file goes by the name that it had, so that one session's rename and another's edit share a row.
  const origins = new Map(changes.flatMap(({ path, from }) => (from ? [[path, from]] : [])));
  const kinds = new Map([...overview.conflicts].reverse().map(({ path, kind }) => [path, kind]));
  return groupBy(changes, ({ path, from }) => from ?? origins.get(path) ?? path)
    .map(([path, its]) => {
      const names = [...new Set([path, ...its.map((change) => change.path)])];
      const conflict = names.map((name) => kinds.get(name)).find(Boolean);
      return { path, names, changes: its, refs: new Set(its.flatMap((change) => change.sessions)), conflict };
    })
    .sort(
      (a, b) =>
        Number(!!b.conflict) - Number(!!a.conflict) || b.refs.size - a.refs.size || a.path.localeCompare(b.path),
    );
}

/** @param {Scene} scene @param {string} ref */
function columnHead(scene, ref) {
  const session = scene.sessions.get(ref);
  return h(
    "th",
    { key: ref, scope: "col" },
    h(
      "div.what",
      {},
      session && h("span.clip", { title: about(session) }, about(session)),
      h("span.clip", {}, who(scene, ref)),
    ),
  );
}

/** @param {File} file @param {string[]} columns */
function fileRow({ path, names, changes, conflict }, columns) {
  const name = path.lastIndexOf("/") + 1;
  return h(
    "tr",
    { key: path, tabindex: -1, "data-row": true, "data-conflict": conflict },
    h(
      "th",
      { scope: "row" },
      h(
        "span.path",
        {},
        h("span.dim", {}, path.slice(0, name)),
        h("wbr"),
        path.slice(name),
        names.slice(1).map((renamed) => ` → ${renamed}`),
      ),
      conflict && h("a", { href: link("conflicts", { filter: path }) }, conflictTag(conflict)),
    ),
    columns.map((ref) =>
      h(
        "td",
        {},
        changes.filter((change) => change.sessions.includes(ref)).map((change) => cell(change, ref)),
      ),
    ),
  );
}

/** @param {Change} change @param {string} ref */
function cell(change, ref) {
  const where = `${change.op}, ${change.committed ? "committed" : "uncommitted"}, on ${change.host} ${change.branch}`;
  const counts = change.by_session?.[ref] ?? change;
  const whole =
    change.op === "delete" ? "deleted" : change.op === "rename" && counts.added + counts.removed === 0 && "renamed";
  return h(
    "span.touch",
    { title: `${where}\n${change.symbols.join(", ")}`.trim() },
    whole ? h("span.counts", {}, whole) : lineCounts(counts),
  );
}
