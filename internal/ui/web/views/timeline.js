// A lane for each session, with its edits, messages and conflicts, and the latest events in words.

/** @import { BusEvent, Mark, Params, Scene, Timeline } from "../types.js" */
import { link } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { showDialog, toastFailure } from "../overlays.js";
import { choice, empty, heading, more, rowLimit, who } from "../parts.js";
import { about, clock, dayAndClock, groupBy, isSession, plural, shortRef } from "../words.js";

const spans = { "15m": "15 min", "1h": "Hour", "1d": "Day", "3d": "3 days" };
/** Marks are painted in this order, so that a conflict is never covered. */
const kinds = ["edit", "task", "commit", "landed", "message", "cleared", "conflict"];
const ticks = [0, 0.25, 0.5, 0.75, 1];

/** @param {Params} params */
export const fetchTimeline = (params) =>
  get("timeline", { since: params.since ?? "1d", limit: rowLimit({ params }, 20), eager: "true" });

/** @param {Scene} scene @param {Timeline} data */
export function timeline(scene, data) {
  const { since = "1d" } = scene.params;
  if (data.reading)
    return [
      heading("Timeline", "Reading the history", choice("since", since, spans)),
      empty("One moment", "The events of the last days are being read."),
    ];
  const top = heading(
    "Timeline",
    `${plural(data.events, "event")} in ${plural(data.total, "lane")}`,
    choice("since", since, spans),
  );
  if (data.events === 0)
    return [
      top,
      empty(
        "Nothing happened in this time",
        "Edits, messages and conflicts appear here as they happen. A longer time may hold older ones.",
      ),
    ];
  // In the order of their first events, so that a lane stays put while its session acts.
  data.lanes.sort(
    (a, b) => Date.parse(a.marks[0].event.time) - Date.parse(b.marks[0].event.time) || a.ref.localeCompare(b.ref),
  );
  const format = Date.now() - Date.parse(data.from) > 20 * 3600_000 ? dayAndClock : clock;
  return [
    top,
    h(
      "section.card",
      { key: "lanes" },
      axis(data, format),
      data.lanes.map(({ ref, marks }) => lane(scene, ref, marks, data.columns, format)),
      h(
        "footer.legend",
        {},
        kinds.map((kind) => h("span.kind", { "data-kind": kind }, kind)),
        h("span.kind", { "data-kind": "status" }, "working"),
      ),
    ),
    more(data.lanes.length, data.total),
    h(
      "section.card",
      { key: "latest" },
      h("header", {}, h("h2", {}, data.latest.length < data.events ? `The latest ${data.latest.length}` : "Events")),
      data.latest.map((event) =>
        h(
          "div.row.event",
          {},
          h("time", { datetime: event.time }, format.format(new Date(event.time))),
          h("span.kind", { "data-kind": event.kind }, event.kind),
          h("span.clip", {}, who(scene, event.session)),
          h("span.clip", { title: describe(event) }, describe(event)),
        ),
      ),
    ),
  ];
}

/** @param {Timeline} data @param {Intl.DateTimeFormat} format */
function axis({ from, to }, format) {
  const start = Date.parse(from);
  const labels = ticks.map((share) => format.format(start + share * (Date.parse(to) - start)));
  return h(
    "div.lane.axis",
    {},
    h("span"),
    h(
      "div",
      {},
      labels.map((label, i) => h("span", {}, label !== labels[i - 1] && label)),
    ),
  );
}

/**
 * @param {Scene} scene
 * @param {string} ref
 * @param {Mark[]} marks
 * @param {number} columns
 * @param {Intl.DateTimeFormat} format
 */
function lane(scene, ref, marks, columns, format) {
  const session = scene.sessions.get(ref);
  /** @param {number} column */
  const x = (column) => `${(100 * column) / (columns - 1)}%`;
  const states = marks.filter(({ event }) => event.kind === "status");
  const spells = states.flatMap(({ column, event }, i) =>
    event.state === "working"
      ? [h("line.spell", { x1: x(column), x2: x(states[i + 1]?.column ?? columns - 1), y1: 20, y2: 20 })]
      : [],
  );
  const shapes = kinds
    .flatMap((kind) => marks.filter(({ event }) => event.kind === kind))
    .map((mark) => {
      const { column, count, event } = mark;
      const words = h(
        "title",
        {},
        `${format.format(new Date(event.time))}  ${describe(event)}${count > 1 ? `, and ${count - 1} more` : ""}`,
      );
      const at = x(column);
      const common = {
        role: "button",
        tabindex: -1,
        "data-kind": event.kind,
        "data-column": column,
        onclick: () => showMark(scene, ref, mark),
      };
      const reach = Math.min(5 + 2 * Math.log2(count), 13);
      if (event.kind === "edit")
        return h("rect.mark", { ...common, x: at, y: 20 - reach, width: 5, height: 2 * reach, rx: 2.5 }, words);
      if (event.kind === "message")
        return h("circle.mark", { ...common, "data-received": event.to === ref, cx: at, cy: 20, r: 4.5 }, words);
      return h("rect.mark", { ...common, x: at, y: 15, width: 10, height: 10, rx: 2 }, words);
    });
  return h(
    "div.lane",
    { key: ref, onkeydown: moveAlongLane },
    h(
      "a.what",
      { href: isSession(ref) && link("session", { ref }), tabindex: 0, "data-row": true },
      h("strong.clip", {}, session ? about(session) : shortRef(ref)),
      h("span.dim.clip", {}, session ? `${session.agent} on ${session.host}` : ref.split(":")[0]),
    ),
    h(
      "svg",
      {
        role: "group",
        "aria-label": plural(
          marks.reduce((sum, mark) => sum + mark.count, 0),
          "event",
        ),
      },
      ticks.map((share) => h("line.grid", { x1: `${100 * share}%`, x2: `${100 * share}%`, y1: -3, y2: 43 })),
      spells,
      shapes,
    ),
  );
}

/**
 * The arrows reach a lane's marks, which are too many for Tab.
 * @param {KeyboardEvent & {currentTarget: Element, target: Element}} event
 */
function moveAlongLane(event) {
  const { key, target, currentTarget: lane } = event;
  const marks = /** @type {SVGElement[]} */ ([...lane.querySelectorAll(".mark")]).sort(
    (a, b) => Number(a.dataset.column) - Number(b.dataset.column),
  );
  const at = marks.findIndex((mark) => mark === target);
  if (key === "ArrowRight") marks[at + 1]?.focus();
  else if (key === "ArrowLeft") marks.at(at < 0 ? -1 : Math.max(at - 1, 0))?.focus();
  else if (at >= 0 && (key === "Enter" || key === " ")) target.dispatchEvent(new Event("click"));
  else return;
  event.preventDefault();
}

/**
 * showMark lists a mark's events, under the rounds that they belong to.
 * @param {Scene} scene
 * @param {string} ref
 * @param {Mark} mark
 */
async function showMark(scene, ref, { from, event: last }) {
  const moment = await get("moment", { ref, kind: last.kind, from, to: last.time }).catch(toastFailure);
  if (!moment) return;
  const session = scene.sessions.get(ref);
  showDialog(session ? about(session) : shortRef(ref), [
    groupBy(moment.events, ({ round }) => String(round ?? "")).map(([round, events]) =>
      h(
        "section.moment",
        {},
        h(
          "ul.edits",
          {},
          events.map((event) =>
            h(
              "li.edit",
              {},
              h("time", { datetime: event.time }, clock.format(new Date(event.time))),
              h("span.text", {}, describe(event)),
            ),
          ),
        ),
        isSession(ref) &&
          h("a.button", { href: link("session", { ref, round }) }, round ? `Open round ${round}` : "Open the session"),
      ),
    ),
    moment.events.length < moment.total && h("p.dim", {}, `The latest ${moment.events.length} of ${moment.total}.`),
  ]);
}

/** @param {BusEvent} event */
function describe(event) {
  const place = `${event.path}${event.symbols?.length ? `: ${event.symbols.join(", ")}` : ""}`;
  if (event.kind === "edit") return `${event.op} ${event.from ? `${event.from} → ` : ""}${place}`;
  if (event.kind === "cleared") return `the conflict in ${place} has ended`;
  if (event.kind === "commit")
    return `committed ${plural(event.files ?? 0, "file")}${event.branch ? ` on ${event.branch}` : ""}`;
  if (event.kind === "landed") return `${plural(event.files ?? 0, "file")} landed on ${event.target}`;
  if (event.kind === "task") return `${event.task}: ${event.action}`;
  if (event.kind === "conflict") return `${event.conflict} conflict in ${place}`;
  if (event.kind === "message") return `to ${shortRef(event.to ?? "")}: ${event.text?.slice(0, 300)}`;
  return `now ${event.state}`;
}
