// The first view: who needs the person, what collides, and what can land.

/** @import { FetchingView, Landing, Scene } from "../types.js" */
import { link } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { card, conflictTag, heading, notices, prose, tag, when } from "../parts.js";
import { isLive, listOf, plural } from "../words.js";
import { sideNames } from "./conflicts.js";
import { blockedTag, tryButton, workName } from "./landing.js";
import { needsCard } from "./needs.js";
import { sessionRow, sessionsSummary } from "./sessions.js";

const rowsShown = 5;

/** @type {FetchingView} */
export async function overview(scene) {
  return [
    heading("Overview", sessionsSummary(scene)),
    // While the hub is away, the banner says what these would.
    notices(scene.desk.stale_since ? [] : scene.overview.notices),
    needsCard(scene),
    h("div.columns.even", { key: "columns" }, collisions(scene), landable(scene, await get("landing"))),
    liveSessions(scene),
  ];
}

/** @param {string} view @param {string} words */
const seeAll = (view, words) => h("a.see-all", { href: link(view) }, words);

/** @param {Scene} scene */
function collisions({ overview: { conflicts } }) {
  return card(
    "collisions",
    "What collides",
    conflicts.length > 0 && seeAll("conflicts", plural(conflicts.length, "conflict")),
    conflicts
      .slice(0, rowsShown)
      .map((conflict) =>
        h(
          "a.row",
          { key: conflict.id, href: link("conflicts", { file: conflict.path }), "data-row": true },
          conflictTag(conflict.kind),
          h(
            "span.what",
            {},
            h("span.path.clip", {}, conflict.path),
            h("span.dim.clip", {}, listOf(sideNames(conflict))),
          ),
        ),
      ),
    conflicts.length > rowsShown && h("p.row.dim", {}, `And ${conflicts.length - rowsShown} more.`),
    conflicts.length === 0 && h("p.row.dim", {}, "Nothing collides."),
  );
}

/** @param {Scene} scene @param {Landing} last */
function landable(scene, last) {
  const { trial, verdict, time, current } = last;
  /** @param {string} ref @param {Element} state */
  const row = (ref, state) =>
    trial &&
    h("a.row", { key: ref, href: link("landing"), "data-row": true }, state, h("span.clip", {}, workName(trial, ref)));
  const rows = trial
    ? [
        ...trial.order.map((ref) => row(ref, verdict?.includes("can land") ? tag("can land", "green") : tag("merges"))),
        ...trial.blocked.map((blocked) => row(blocked.session, blockedTag(blocked))),
      ]
    : [];
  return card(
    "landable",
    "What can land",
    tryButton(scene, last),
    trial && time
      ? h(
          "a.row",
          { href: link("landing") },
          h("strong.grow", {}, verdict),
          !current && tag("out of date", "amber"),
          when(time),
        )
      : h("p.row.dim", {}, "No trial has run. A trial merges everyone's work, and changes no checkout."),
    rows.slice(0, rowsShown),
    rows.length > rowsShown && h("p.row.dim", {}, `And ${rows.length - rowsShown} more.`),
  );
}

/** @param {Scene} scene */
function liveSessions(scene) {
  const { sessions, total } = scene.overview;
  const live = sessions.filter(isLive).sort((a, b) => Date.parse(b.started) - Date.parse(a.started));
  const advice =
    "No session is live. Start a coding agent in this project, or see an example with `agentsync demo --ui`.";
  return card(
    "live",
    "At work",
    total > 0 && seeAll("sessions", plural(total, "session")),
    live.slice(0, 2 * rowsShown).map((session) => sessionRow(scene, session, `on ${session.host}`)),
    live.length === 0 && h("div.row.dim", {}, h("p", {}, prose(advice))),
  );
}
