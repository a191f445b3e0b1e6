// One session: its rounds with their images, or its brief.

/** @import { Command, FetchingView, Round, Scene, Session } from "../types.js" */
import { adjust, link, linkHere } from "../address.js";
import { Refusal, get } from "../api.js";
import { h } from "../dom.js";
import {
  branch,
  conflictTag,
  editLine,
  empty,
  heading,
  notices,
  prose,
  rowLimit,
  stateOf,
  tag,
  when,
} from "../parts.js";
import { about, groupBy, isLimited, limitNotice, plural } from "../words.js";
import { briefPanel } from "./brief.js";
import { thumbnail } from "./images.js";
import { addressTo } from "./messages.js";

/** @type {FetchingView} */
export async function session(scene) {
  const { ref, tab } = scene.params;
  const shown = scene.sessions.get(ref) ?? (await get("last", { ref })).session;
  const conflicts = scene.overview.conflicts.filter((conflict) => conflict.sessions.includes(shown.ref));
  return [
    heading(
      about(shown),
      facts(shown),
      h(
        "a.button",
        { href: link("messages", { write: "1" }), onclick: () => addressTo(scene, shown.ref), "data-press": "m" },
        "Message",
      ),
      h(
        "div.choice",
        {},
        h("a", { href: linkHere({ tab: "" }), "aria-current": tab !== "brief" && "true" }, "Rounds"),
        h(
          "a",
          { href: linkHere({ tab: "brief" }), "aria-current": tab === "brief" && "true", "data-press": "b" },
          "Brief",
        ),
      ),
    ),
    isLimited(shown) && notices([limitNotice(shown)]),
    conflicts.length > 0 &&
      h(
        "p.links",
        { key: "conflicts" },
        h("span.dim", {}, "Conflicts"),
        groupBy(conflicts, ({ path }) => path).map(([path, [{ kind }]]) =>
          h("a", { href: link("conflicts", { file: path }) }, conflictTag(kind), h("span.path", {}, path)),
        ),
      ),
    tab === "brief" ? await briefPanel(scene, shown.ref) : [plan(shown), await rounds(scene, shown)],
  ];
}

/** @param {Session} shown */
function facts(shown) {
  const { context_used: used, context_window: window } = shown;
  return h(
    "span.facts",
    {},
    stateOf(shown),
    h("span.ref", {}, shown.ref),
    h("span", {}, `on ${shown.host}`),
    branch(shown.branch),
    used && window ? h("span", {}, `${Math.round((100 * used) / window)}% of context`) : false,
    when(shown.updated),
  );
}

/** @param {Session} shown */
function plan({ todos = [] }) {
  return (
    todos.length > 0 &&
    h(
      "details.card.plan",
      { key: "plan" },
      h("summary", {}, `Plan: ${todos.filter((todo) => todo.done).length} of ${todos.length} done`),
      h(
        "ul",
        {},
        todos.map(({ text, done }) => h("li", { "data-done": done }, text)),
      ),
    )
  );
}

/** @param {Scene} scene @param {Session} shown */
async function rounds(scene, shown) {
  const sought = Number(scene.params.round);
  const wanted = Math.max(rowLimit(scene, 10), sought ? shown.rounds - sought + 1 : 0);
  try {
    const last = await get("last", { ref: shown.ref, rounds: wanted });
    const cards = await Promise.all(last.rounds.map((round) => roundCard(shown, round, round.number === sought)));
    return [
      notices(last.notices),
      cards.length > 0 ? cards.reverse() : empty("No rounds yet", "The first prompt appears here once it is typed."),
      cards.length === wanted &&
        wanted < shown.rounds &&
        h(
          "p.more",
          { key: "more" },
          `The latest ${wanted} of ${shown.rounds} rounds`,
          h("button", { onclick: () => adjust({ rows: String(wanted * 3) }) }, "Show earlier"),
        ),
    ];
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return empty(
      "The rounds are not here",
      prose(`${error.message}. `),
      h("a", { href: linkHere({ tab: "brief" }) }, "The brief"),
      " has all that is known.",
    );
  }
}

/** @param {Command} command */
function resultTag({ passed, failed, running, aborted, hidden, background }) {
  if (passed) return tag("passed", "green");
  if (failed) return tag("failed", "red");
  if (running) return tag("unfinished");
  if (aborted) return tag("refused or cut short");
  return tag(hidden ? "not known: status hidden" : background ? "not known: left running" : "not known");
}

/** @param {Session} shown @param {Round} round @param {boolean} sought */
async function roundCard(shown, round, sought) {
  const { number, time, prompt, reply, images, edits, commands = [], question, refused, stop } = round;
  const thumbnails = await Promise.all(images.map(({ path }) => thumbnail(shown.ref, path)));
  return h(
    "article.card.round",
    { key: `round ${number}`, tabindex: -1, "data-row": true, "data-arrive": sought, "aria-current": sought && "true" },
    h(
      "header",
      {},
      h("h2", {}, `Round ${number}`),
      round.taken_back && tag("taken back"),
      stop && tag(`cut off: ${stop.kind}`, "amber"),
      time && when(time),
    ),
    h(
      "div.turn.prompt",
      {},
      h("span.speaker", {}, "Prompt"),
      h(
        "div",
        {},
        question && h("p.dim.text", {}, `Asked: ${question}`),
        refused && h("p.dim.text", {}, `Refusing: ${refused}`),
        h("p.text.said", { tabindex: 0 }, prompt),
        thumbnails.length > 0 && h("div.images", {}, thumbnails),
      ),
    ),
    (reply || edits.length + commands.length > 0) &&
      h(
        "div.turn",
        {},
        h("span.speaker", {}, shown.agent),
        h(
          "div",
          {},
          reply && h("p.text.said", { tabindex: 0 }, reply),
          edits.length > 0 && h("ul.edits", {}, edits.map(editLine)),
          commands.length > 0 &&
            h(
              "details",
              {},
              h("summary", {}, plural(commands.length, "command")),
              h(
                "ul.edits",
                {},
                commands.map((command) => h("li.edit", {}, h("span.path.text", {}, command.line), resultTag(command))),
              ),
            ),
        ),
      ),
  );
}
