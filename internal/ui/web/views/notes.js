// Notes, and a box to record one.

/** @import { Note, Scene } from "../types.js" */
import { h } from "../dom.js";
import { Draft } from "../drafts.js";
import { act } from "../overlays.js";
import { card, more, rowLimit, tag, when, who } from "../parts.js";

/** The kinds that a person can record. @type {Record<string, string>} */
const tones = { decision: "blue", "dead-end": "red", constraint: "amber", todo: "green" };

/**
 * @param {Scene} scene
 * @param {Note[]} notes
 * @param {{task?: string, taskNames?: Record<string, string>}} where a new note goes, and what to call other notes' tasks
 */
export function notesCard(scene, notes, { task, taskNames = {} }) {
  const { project } = scene;
  const draft = new Draft(project, `note ${task ?? ""}`);
  const shown = [...notes]
    .reverse()
    .sort((a, b) => Number(!!a.done) - Number(!!b.done))
    .slice(0, rowLimit(scene, 30));
  return card(
    "notes",
    "Notes",
    null,
    draft.form(
      "form.row.add.add-note",
      ({ kind, text }) => act("context", { task, notes: [{ kind, text }] }, "Recorded.", { project }),
      draft.line("text", "What should the next agent know?"),
      h(
        "select",
        { name: "kind", "aria-label": "Kind of note" },
        Object.keys(tones).map((kind) => h("option", { selected: kind === draft.fields.kind }, kind)),
      ),
      h("button", {}, "Record"),
    ),
    shown.map((note) => noteRow(scene, note, taskNames[note.task ?? ""])),
    more(shown.length, notes.length),
    notes.length === 0 &&
      h("p.row.dim", {}, "No notes yet. Decisions, dead ends, constraints and to-dos recorded here go into briefs."),
  );
}

/** @param {Scene} scene @param {Note} note @param {string | undefined} taskName */
function noteRow(scene, { id, kind, text, by, created, done }, taskName) {
  const { project } = scene;
  const undo = () => act("context/done", { ids: [id], reopen: true }, "The note is back in briefs.", { project });
  const tickOff = () => act("context/done", { ids: [id] }, "Ticked off.", { project, undo });
  return h(
    "article.row.note",
    { key: id, tabindex: -1, "data-row": true, "data-done": done },
    h("span", {}, tag(kind, done ? "" : tones[kind])),
    h(
      "div.what",
      {},
      h("p.text", {}, text),
      h("span.facts", {}, who(scene, by), taskName && h("span", {}, `in ${taskName}`), when(created)),
    ),
    !done && h("button.quiet", { onclick: tickOff, title: "Take it out of briefs" }, "Tick off"),
  );
}
