// What waits for the person, in every project, each with its action.

/** @import { Child, Need, Scene, Session } from "../types.js" */
import { link } from "../address.js";
import { h } from "../dom.js";
import { Draft } from "../drafts.js";
import { copy } from "../overlays.js";
import { card, more, output, rowLimit, tag, when } from "../parts.js";
import { about, limitWords, listOf, placeOf, resumeCommand, shortRef } from "../words.js";
import { sideNames } from "./conflicts.js";
import { approveButton, readButton, sendReply } from "./messages.js";

/** @typedef {{label: string, tone: string, title: string, by?: string, body: Child, actions: Child}} Entry */

/** @param {Scene} scene */
export function needsCard(scene) {
  const { needs } = scene.desk;
  const shown = needs.slice(0, rowLimit(scene, 8));
  return [
    card(
      needs.length > 0 ? "needs.urgent" : "needs",
      "Needs you",
      h("span.scope", {}, "in all projects"),
      shown.map((need) => needRow(scene, need)),
      needs.length === 0 &&
        h(
          "p.row.dim",
          {},
          "Nothing waits for you. Questions, requests for permission, usage limits and broken trials appear here.",
        ),
    ),
    more(shown.length, needs.length),
  ];
}

/** @param {Scene} scene @param {Need} need */
function needRow(scene, need) {
  const { label, tone, title, by, body, actions } = entryOf(scene, need);
  const project = scene.desk.projects.find(({ id }) => id === need.project);
  const key = `${need.kind} ${need.session?.ref ?? need.message?.id ?? need.conflict?.id}${need.request?.since ?? ""}`;
  return h(
    "article.row.need",
    { key, tabindex: -1, "data-row": true, "data-need": need.kind },
    h("span", {}, tag(label, tone)),
    h(
      "div.what",
      {},
      h("strong.clip", {}, title),
      h(
        "span.facts",
        {},
        by && h("span.ref", {}, shortRef(by)),
        project && h("span", {}, `in ${placeOf(scene.desk, project) || project.name}`),
        need.since && when(need.since),
      ),
      body,
    ),
    h("div.actions", {}, actions),
  );
}

/** @param {Scene} scene @param {Need} need @returns {Entry} */
function entryOf(scene, need) {
  const { kind, project, session, message, conflict } = need;
  /** @param {string} words @param {string} view @param {Record<string, string>} params */
  const open = (words, view, params = {}) =>
    h("a.button", { href: link(view, project === scene.project ? params : { project, ...params }) }, words);
  if (session && (kind === "permission" || kind === "question")) {
    return {
      label: kind,
      tone: "amber",
      title: about(session),
      by: session.ref,
      body: request(need, session),
      actions: open("Open", "session", { ref: session.ref }),
    };
  }
  if (session) {
    const command = resumeCommand(session);
    return {
      label: "usage limit",
      tone: "amber",
      title: about(session),
      by: session.ref,
      body: h("p", {}, `Stopped${limitWords(session)}. To go on now: `, h("code", {}, command)),
      actions: h("button", { onclick: () => copy(command, "Copied. Run it in a terminal.") }, "Copy command"),
    };
  }
  if (conflict) {
    return {
      label: "broken",
      tone: "red",
      title: `The check fails on ${listOf(sideNames(conflict))} together`,
      body: conflict.failure && output(conflict.failure),
      actions: open("Open", "landing"),
    };
  }
  if (!message) throw new Error(`a need of kind ${kind} is about nothing`);
  const words = h("p.text.said", { tabindex: 0 }, message.text);
  if (kind === "held") {
    return {
      label: "held",
      tone: "amber",
      title: `${message.owner} writes to ${shortRef(message.to)}`,
      by: message.from,
      body: words,
      actions: approveButton(project, message),
    };
  }
  const sender = scene.sessions.get(message.from);
  const draft = new Draft(project, `reply ${message.id}`);
  const reply = draft.form(
    "form.reply",
    ({ text }) => sendReply(scene, project, message, text),
    draft.line("text", "Your answer"),
    h("button.primary", {}, "Reply"),
  );
  return {
    label: "question",
    tone: "blue",
    title: sender ? about(sender) : `A message from ${shortRef(message.from)}`,
    by: message.from,
    body: [words, reply],
    actions: readButton(project, message),
  };
}

/**
 * request says what a session asks, or asks leave for. Only its own terminal can answer.
 * @param {Need} need
 * @param {Session} session
 */
function request({ request: asked }, { host, cwd }) {
  const paths = asked?.paths?.map((path) => (path.startsWith(cwd) ? path.slice(cwd.length + 1) : path));
  const [verb, object] = asked?.command
    ? ["run", asked.command]
    : paths
      ? ["edit", paths.join(", ")]
      : ["use", [asked?.tool, asked?.input].filter(Boolean).join(" ")];
  return [
    asked?.question
      ? h("p.text.said", { tabindex: 0 }, asked.question)
      : object !== "" && h("p", {}, `Asks to ${verb} `, h("code.text", {}, object)),
    h(
      "p.dim",
      {},
      `Answer in its terminal on ${host}`,
      cwd && [", in ", h("span.path", { title: cwd }, cwd.split(/[/\\]/).at(-1))],
      ".",
    ),
  ];
}
