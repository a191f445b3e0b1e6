// One task: its goal, sessions, files and notes, and its brief.

/** @import { FetchingView, Scene, Task } from "../types.js" */
import { get } from "../api.js";
import { h } from "../dom.js";
import { Draft } from "../drafts.js";
import { act } from "../overlays.js";
import { card, editLine, heading, notices, tag, who } from "../parts.js";
import { about, shortRef } from "../words.js";
import { briefPanel } from "./brief.js";
import { notesCard } from "./notes.js";
import { sessionRow } from "./sessions.js";
import { doneButton, stageOf, taskFacts } from "./tasks.js";

/** @type {FetchingView} */
export async function task(scene) {
  const { task: shown, notes, files, missing } = await get("task", { name: scene.params.name });
  const { id, name, goal, done, sessions } = shown;
  return [
    heading(
      name,
      h("span.facts", {}, tag(stageOf(shown), shown.ready ? "green" : ""), taskFacts(scene, shown)),
      doneButton(scene, shown),
    ),
    notices(missing),
    goal && card("goal", "Goal", null, h("p.row.text", {}, goal)),
    card(
      "members",
      "Sessions",
      !done && binder(scene, shown),
      sessions.map((ref) => member(scene, shown, ref)),
      sessions.length === 0 &&
        h("p.row.dim", {}, "No session is bound. The task's brief covers the work of those that are."),
    ),
    h(
      "div.columns",
      { key: "columns" },
      card(
        "files",
        "Files",
        null,
        files.length > 0 ? h("ul.row.edits", {}, files.map(editLine)) : h("p.row.dim", {}, "No file has been edited."),
      ),
      notesCard(scene, notes, { task: id }),
    ),
    sessions.length > 0 && (await briefPanel(scene, id)),
  ];
}

/** @param {string} project @param {Task} shown @param {string} ref @returns {Promise<boolean>} */
const bind = (project, shown, ref) =>
  act("task/add", { name: shown.name, refs: [ref] }, `Bound ${shortRef(ref)}.`, {
    project,
    undo: () => unbind(project, shown, ref),
  });

/** @param {string} project @param {Task} shown @param {string} ref */
const unbind = (project, shown, ref) =>
  act("task/remove", { name: shown.id, refs: [ref] }, `Unbound ${shortRef(ref)}.`, {
    project,
    undo: () => bind(project, shown, ref),
  });

/**
 * A task that is done keeps its sessions, since binding one again would reopen it.
 * @param {Scene} scene
 * @param {Task} shown
 * @param {string} ref
 */
function member(scene, shown, ref) {
  const session = scene.sessions.get(ref);
  return h(
    "div.member",
    { key: ref },
    session ? sessionRow(scene, session, `on ${session.host}`) : h("p.row", {}, who(scene, ref)),
    !shown.done && h("button.quiet.unbind", { onclick: () => unbind(scene.project, shown, ref) }, "Unbind"),
  );
}

/** @param {Scene} scene @param {Task} shown */
function binder({ overview, project }, shown) {
  const candidates = overview.sessions.filter(({ ref }) => !shown.sessions.includes(ref));
  const draft = new Draft(project, `bind ${shown.id}`);
  return (
    candidates.length > 0 &&
    draft.form(
      "form.bind",
      ({ ref }) => bind(project, shown, ref),
      h(
        "select",
        { name: "ref", required: true, "aria-label": "Session to bind", "data-once": true },
        h("option", { value: "" }, "Choose a session"),
        candidates.map((session) =>
          h(
            "option",
            { key: session.ref, value: session.ref, selected: session.ref === draft.fields.ref },
            `${shortRef(session.ref)} · ${about(session).slice(0, 60)}`,
          ),
        ),
      ),
      h("button", {}, "Bind"),
    )
  );
}
