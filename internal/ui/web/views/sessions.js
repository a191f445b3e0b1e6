// Sessions by host and checkout, with those that wait on a person first.

/** @import { Scene, Session, View } from "../types.js" */
import { link } from "../address.js";
import { h } from "../dom.js";
import { icon } from "../icons.js";
import {
  branch,
  conflictTag,
  empty,
  filterBox,
  heading,
  more,
  notices,
  prose,
  rowLimit,
  stateOf,
  when,
} from "../parts.js";
import { about, groupBy, isLimited, isLive, limitNotice, matches, plural, shortRef, shownState } from "../words.js";

/** @type {View} */
export function sessions(scene) {
  const { overview, params } = scene;
  const found = overview.sessions.filter((s) =>
    matches(params.filter, s.ref, s.title, s.goal, s.host, s.branch, shownState(s)),
  );
  const waiting = found.filter((session) => session.waiting);
  const rest = found.filter((session) => !session.waiting).slice(0, rowLimit(scene, 60));
  return [
    heading("Sessions", sessionsSummary(scene), filterBox(scene, "Filter sessions")),
    notices(
      overview.problems.map(({ agent, path, reason }) => `A session of ${agent} may be missing: ${path}: ${reason}`),
    ),
    notices(found.filter(isLimited).map(limitNotice)),
    waiting.length > 0 &&
      h(
        "section.card.waiting.urgent",
        { key: "waiting" },
        h("header", {}, h("h2", {}, "Waiting on a person")),
        waiting.map((session) => sessionRow(scene, session, `on ${session.host}`)),
      ),
    groupsOf(rest, (session) => session.host).map(([host, its]) => hostCard(scene, host, its)),
    overview.total === 0
      ? empty(
          `No sessions in ${overview.project} yet`,
          prose(
            "Start a coding agent in this project and it appears here. `agentsync agents` shows which were found, and `agentsync demo --ui` shows an example.",
          ),
        )
      : found.length === 0 &&
        empty("No session matches", "The filter looks at titles, refs, hosts, branches and states."),
    more(waiting.length + rest.length, params.filter ? found.length : overview.total),
  ];
}

/** @param {Scene} scene */
export function sessionsSummary({ overview }) {
  /** @param {string} state */
  const count = (state) => overview.sessions.filter((session) => shownState(session) === state).length;
  const states = ["waiting", "limited", "working", "idle"].filter(count).map((state) => `${count(state)} ${state}`);
  return [`${plural(overview.total, "session")} in ${overview.project}`, ...states].join(" · ");
}

/** @param {Session[]} list @param {(session: Session) => string} keyOf */
function groupsOf(list, keyOf) {
  // Live groups first, and then by name, so that none jumps about whenever a session acts.
  return groupBy(list, keyOf).sort(
    ([a, ours], [b, theirs]) => Number(theirs.some(isLive)) - Number(ours.some(isLive)) || a.localeCompare(b),
  );
}

/** @param {Scene} scene @param {string} host @param {Session[]} list */
function hostCard(scene, host, list) {
  return h(
    "section.card",
    { key: `host ${host}` },
    h("header", {}, icon("host"), h("h2", {}, host)),
    groupsOf(list, (session) => session.checkout || session.cwd).map(([checkout, its]) => {
      const [dir] = its.map((session) => session.cwd).sort((a, b) => a.length - b.length);
      return h(
        "div",
        { key: checkout },
        h("h3.checkout", { title: dir }, dir.split(/[/\\]/).slice(-2).join("/") || `checkout ${checkout}`),
        its.map((session) => sessionRow(scene, session)),
      );
    }),
  );
}

/** @param {Scene} scene @param {Session} session @param {string} [remark] */
export function sessionRow({ overview }, session, remark) {
  const gravest = overview.conflicts.find((conflict) => conflict.sessions.includes(session.ref));
  const details = [
    remark,
    session.waits_for && `waits for ${session.waits_for.join(", ")}`,
    plural(session.rounds, "round"),
    session.title && session.title !== session.goal && session.goal,
  ];
  return h(
    "a.row.session",
    { key: session.ref, href: link("session", { ref: session.ref }), "data-row": true },
    stateOf(session),
    h(
      "span.what",
      {},
      h("strong.clip", {}, about(session)),
      h(
        "span.dim.clip",
        {},
        h("span.ref", {}, shortRef(session.ref)),
        details.filter(Boolean).map((detail) => ` · ${detail}`),
      ),
    ),
    h("span", { title: gravest && `Conflict in ${gravest.path}` }, gravest && conflictTag(gravest.kind)),
    h("span.dim", {}, branch(session.branch)),
    when(session.updated),
  );
}
