// Puts values into words.

/** @import { Conflict, Desk, KnownProject, Range, Session } from "./types.js" */

/** @param {number} count @param {string} noun */
export const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} time */
export function ago(time) {
  const minutes = Math.floor((Date.now() - Date.parse(time)) / 60000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes}m ago`;
  if (minutes < 48 * 60) return `${Math.floor(minutes / 60)}h ago`;
  return minutes < 60 * 24 * 60 ? `${Math.floor(minutes / 60 / 24)}d ago` : time.slice(0, 10);
}

// Making a formatter is slow, and a timeline has thousands of times.
export const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
export const dayAndClock = new Intl.DateTimeFormat(undefined, {
  weekday: "short",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});
export const fullTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @param {string} ref */
export const isSession = (ref) => !/^(person|checkout|branch|agent|agentsync):/.test(ref);

/** shortRef keeps as much of the id as the CLI does, since ids may start with a time. @param {string} ref */
export function shortRef(ref) {
  if (/^(person|branch):/.test(ref)) return ref.slice(ref.indexOf(":") + 1);
  if (ref === "agentsync:node") return "agentsync";
  if (ref.startsWith("checkout:")) return "no session";
  return ref.slice(0, ref.indexOf(":") + 14);
}

/** @param {Session} session */
export const isLive = ({ state }) => state === "working" || state === "idle";

/** @param {Session} session */
export const about = (session) => session.title || session.goal || shortRef(session.ref);

/** @param {Range[]} ranges */
export function lineRanges(ranges) {
  const each = ranges.map(({ start, count }) => (count > 1 ? `${start}–${start + count - 1}` : start));
  return `${ranges.length === 1 && ranges[0].count <= 1 ? "line" : "lines"} ${each.join(", ")}`;
}

/** @param {string} words */
export const sentence = (words) => words.charAt(0).toUpperCase() + words.slice(1);

/**
 * matches reports whether every word of a filter is in one of the texts.
 * @param {string | undefined} filter
 * @param {string[]} texts
 */
export function matches(filter, ...texts) {
  const all = texts.join(" ").toLowerCase();
  return (filter ?? "")
    .toLowerCase()
    .split(" ")
    .every((word) => all.includes(word));
}

/** isLimited is model.Session.Limited. @param {Session} session */
export function isLimited({ usage_limit: limit, updated }) {
  const day = 24 * 60 * 60 * 1000;
  return limit !== undefined && Date.now() < (limit.resets ? Date.parse(limit.resets) : Date.parse(updated) + day);
}

/** shownState puts what holds a session up in place of its state. @param {Session} session */
export const shownState = (session) => (session.waiting ? "waiting" : isLimited(session) ? "limited" : session.state);

/** limitWords says when a limited session can go on. @param {Session} session */
export const limitWords = ({ usage_limit: limit }) =>
  limit?.resets ? ` until ${dayAndClock.format(new Date(limit.resets))}` : "";

/** resumeCommand goes on with a limited session's work now. @param {Session} session */
export const resumeCommand = ({ ref, usage_limit: limit }) =>
  `agentsync resume ${shellWord(ref)}${limit?.resume_in ? ` --in ${limit.resume_in}` : ""}`;

/** @param {Session} session */
export const limitNotice = (session) =>
  `A usage limit has stopped ${shortRef(session.ref)}${limitWords(session)}. \`${resumeCommand(session)}\` continues it.`;

/** isUrgent is the test of `conflicts --check`, less what the user has muted. @param {Conflict} conflict */
export const isUrgent = (conflict) => conflict.kind !== "file" && !conflict.muted;

/** @param {string[]} names */
export const listOf = (names) => new Intl.ListFormat("en").format(names);

/**
 * placeOf is as much of the end of a project's path as tells it from others of its name, or "" if there are none.
 * @param {Desk} desk
 * @param {KnownProject} project
 */
export function placeOf({ projects }, { id, name, dir }) {
  const others = projects.filter((other) => other.name === name && other.id !== id);
  /** @param {string} path @param {number} count */
  const tail = (path, count) => path.split(/[/\\]/).slice(-count).join("/");
  let count = 1;
  while (count < dir.length && others.some((other) => tail(other.dir, count) === tail(dir, count))) count++;
  return others.length > 0 ? tail(dir, count) : "";
}

/**
 * groupBy keeps the order in which the keys first come.
 * @template T
 * @param {T[]} list
 * @param {(item: T) => string} keyOf
 */
export function groupBy(list, keyOf) {
  /** @type {Map<string, T[]>} */
  const groups = new Map();
  for (const item of list) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups];
}

/** shellWord is text.ShellWord: another host chooses its sessions' ids. @param {string} word */
const shellWord = (word) => (/^[\w./:@+=,-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);
