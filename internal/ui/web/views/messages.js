// Messages in threads, with how far each has come, and a box to send one.

/** @import { FetchingView, Mail, Scene } from "../types.js" */
import { adjust, here } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { Draft } from "../drafts.js";
import { act } from "../overlays.js";
import { empty, heading, more, rowLimit, tag, when, who } from "../parts.js";
import { about, groupBy, plural, shortRef } from "../words.js";

/** @type {Record<string, {tone: string, meaning: string}>} */
const stages = {
  expired: { tone: "", meaning: "Not delivered within 30 days, and never will be" },
  queued: { tone: "", meaning: "Waiting for the recipient's next step" },
  unread: { tone: "amber", meaning: "For you, and not yet read" },
  held: { tone: "amber", meaning: "Waiting for the recipient's owner to approve it" },
  approved: { tone: "", meaning: "Approved, and waiting for the recipient's next step" },
  delivered: { tone: "blue", meaning: "Handed to the recipient" },
  seen: { tone: "green", meaning: "Found in the recipient's transcript" },
};

/** The choice of a broadcast. No ref looks like it. */
const everyone = "everyone";

/** @type {FetchingView} */
export async function messages(scene) {
  const all = (await get("inbox")).messages;
  const threads = threadsOf(all);
  const shown = threads.slice(0, rowLimit(scene, 30));
  return [
    heading("Messages", `${plural(all.length, "message")} in ${plural(threads.length, "thread")}`),
    composer(scene),
    shown.map((thread) =>
      h(
        "section.card.thread",
        { key: thread[0][0].id },
        thread.map((copies) => message(scene, copies)),
      ),
    ),
    all.length === 0 &&
      empty(
        "No messages yet",
        "Write to one session or to all. Each hears at its next step, and what sessions tell each other shows here too.",
      ),
    more(shown.length, threads.length),
  ];
}

/**
 * threadsOf puts the latest active first. In a thread, the copies of a broadcast are one message.
 * @param {Mail[]} all oldest first
 */
function threadsOf(all) {
  /** @param {Mail} mail */
  const sending = ({ from, sent, text }) => JSON.stringify([from, sent, text]);
  /** @type {Map<string | undefined, string>} */
  const roots = new Map();
  for (const mail of all) roots.set(mail.id, roots.get(mail.reply_to) ?? sending(mail));
  return groupBy([...all].reverse(), ({ id }) => roots.get(id) ?? id).map(([, thread]) =>
    groupBy(thread.reverse(), sending).map(([, copies]) => copies),
  );
}

/** addressTo chooses the recipient of the message that is being written. @param {Scene} scene @param {string} ref */
export function addressTo({ project }, ref) {
  const draft = new Draft(project, "message");
  draft.save({ ...draft.fields, to: ref });
}

/** @param {Scene} scene */
function composer({ params, project, overview, sessions }) {
  const draft = new Draft(project, "message");
  const chosen = draft.fields.to;
  const refs = new Set(overview.sessions.filter((session) => session.state !== "ended").map((session) => session.ref));
  if (chosen && chosen !== everyone) refs.add(chosen); // a recipient that ends stays chosen
  /** @param {Record<string, string>} fields */
  const send = ({ to, text, wake }) =>
    act("send", { to: to === everyone ? "" : to, text, wake: Boolean(wake) }, "Sent.", { project });
  return draft.form(
    "form.card.composer",
    send,
    draft.area("text", "Write a message", { "data-press": "m", "data-arrive": Boolean(params.write) }),
    h(
      "div.controls",
      {},
      h(
        "label",
        {},
        "To",
        h(
          "select",
          { name: "to", required: true },
          h("option", { value: "" }, "Choose a recipient"),
          [...refs].sort().map((ref) => {
            const session = sessions.get(ref);
            return h(
              "option",
              { key: ref, value: ref, selected: ref === chosen },
              shortRef(ref),
              session && ` · ${about(session).slice(0, 60)}`,
            );
          }),
          h(
            "option",
            { key: everyone, value: everyone, selected: chosen === everyone, "data-once": true },
            "Every live session",
          ),
        ),
      ),
      h("span.grow", { title: "Start a turn if the recipient is idle" }, draft.checkbox("wake", "Wake if idle")),
      h("button.primary", { title: "Ctrl Enter" }, "Send"),
    ),
  );
}

/** @param {Scene} scene @param {Mail[]} copies */
function message(scene, copies) {
  const { project, params, desk } = scene;
  const [mail] = copies;
  const draft = new Draft(project, `reply ${mail.id}`);
  const replying = params.reply === mail.id || Boolean(draft.fields.text);
  // One's own broadcast has no one party to answer.
  const answerable = mail.from !== "agentsync:node" && (mail.from !== desk.person || copies.length === 1);
  /** @param {Record<string, string>} fields */
  const send = async ({ text }) => {
    const sent = await sendReply(scene, project, mail, text);
    if (sent && here().params.reply === mail.id) adjust({ reply: "" });
    return sent;
  };
  return h(
    "article.row.message",
    { key: mail.id, tabindex: -1, "data-row": true },
    h(
      "div.facts",
      {},
      who(scene, mail.from),
      h("span", {}, "to"),
      copies.map((copy) => recipient(scene, copy)),
      h(
        "span.aside",
        {},
        when(mail.sent),
        answerable &&
          h(
            "button.quiet.answer",
            { onclick: () => adjust({ reply: params.reply === mail.id ? "" : mail.id }) },
            "Reply",
          ),
      ),
    ),
    h("p.text.said", { tabindex: 0 }, mail.text),
    replying &&
      draft.form(
        "form.reply",
        send,
        draft.area("text", `Reply to ${shortRef(partnerIn(scene, mail))}`, { "data-arrive": params.reply === mail.id }),
        h("button.primary", {}, "Send"),
      ),
  );
}

/**
 * Only the host that holds a message can approve it, and that host knows before any receipt says so.
 * @param {Scene} scene
 * @param {Mail} mail
 */
function recipient(scene, mail) {
  const need = scene.desk.needs.find(({ message }) => message?.id === mail.id)?.kind;
  const state = need === "held" ? "held" : need ? "unread" : mail.state;
  return h(
    "span.delivery",
    { key: mail.id },
    who(scene, mail.to),
    h("span", { title: stages[state]?.meaning }, tag(state, stages[state]?.tone)),
    need && (need === "held" ? approveButton : readButton)(scene.project, mail),
  );
}

/** @param {Scene} scene @param {Mail} mail */
const partnerIn = ({ desk }, { from, to }) => (from === desk.person ? to : from);

/** @param {Scene} scene @param {string} project @param {Mail} mail @param {string} text */
export const sendReply = (scene, project, mail, text) =>
  act("send", { reply_to: mail.id, to: partnerIn(scene, mail), text }, "Sent.", { project });

/** @param {string} project @param {Mail} mail */
export const approveButton = (project, { id }) =>
  h("button.approve", { onclick: () => act("approve", { id }, "Approved.", { project }) }, "Approve");

/** @param {string} project @param {Mail} mail */
export const readButton = (project, { id }) =>
  h("button.read", { onclick: () => act("read", { id }, "Marked as read.", { project }) }, "Mark as read");
