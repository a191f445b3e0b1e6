// The project's tasks as a queue, and its notes.

/** @import { FetchingView, Params, Scene, Task } from "../types.js" */
import { link } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { Draft } from "../drafts.js";
import { act } from "../overlays.js";
import { card, empty, heading, more, rowLimit, tag, when, who } from "../parts.js";
import { listOf, plural } from "../words.js";
import { notesCard } from "./notes.js";

const stages = { ready: "Ready", held: "Held", waiting: "Waiting", open: "Not in the queue", done: "Done" };

/** @param {Task} task @returns {keyof stages} */
export function stageOf({ done, queued, ready, holder }) {
  if (done) return "done";
  if (!queued) return "open";
  return holder ? "held" : ready ? "ready" : "waiting";
}

/** @type {FetchingView} */
export async function tasks(scene) {
  const [{ tasks: all }, { notes, task_names: taskNames }] = await Promise.all([get("tasks"), get("context")]);
  const groups = Object.entries(stages)
    .map(([stage, title]) => ({ stage, title, its: all.filter((task) => stageOf(task) === stage) }))
    .filter(({ its }) => its.length > 0);
  return [
    heading("Tasks", groups.map(({ stage, its }) => `${its.length} ${stage}`).join(" · ") || "The queue is empty"),
    h(
      "div.columns.queue",
      { key: "columns" },
      h(
        "div.stack",
        {},
        adder(scene, all),
        groups.map(({ stage, title, its }) => {
          const ordered = stage === "done" ? its : its.sort((a, b) => (a.number ?? 0) - (b.number ?? 0));
          const shown = ordered.slice(0, rowLimit(scene, 20));
          return card(
            stage,
            title,
            h("span.dim", {}, its.length),
            shown.map((task) => taskRow(scene, task)),
            more(shown.length, its.length),
          );
        }),
        all.length === 0 &&
          empty(
            "No tasks yet",
            "Add some, and tell each agent to work through the queue. It takes the next task that can start.",
          ),
      ),
      notesCard(scene, notes, { taskNames }),
    ),
  ];
}

/** @param {Scene} scene @param {Task[]} all */
function adder({ project }, all) {
  const draft = new Draft(project, "task", { queue: "on" });
  const open = all.filter((task) => !task.done);
  /** @param {string} name as model.TaskID reads it */
  const plain = (name) => name.trim().toLowerCase().split(/\s+/).join(" ");
  /** @param {Params} fields */
  const send = (fields) => {
    const { name, goal, queue } = fields;
    const body = {
      name,
      goal,
      queue: Boolean(queue),
      after: open.map(({ id }) => id).filter((id) => `after ${id}` in fields),
    };
    const known = all.find((task) => plain(task.name) === plain(name));
    // The node says that a task was reopened.
    if (known?.done) return act("task/add", body, "", { project, undo: () => finish(project, known) });
    return act("task/add", body, known ? `"${known.name}" was there already, and is updated.` : "Added.", { project });
  };
  return draft.form(
    "form.card.composer.add-task",
    send,
    draft.line("name", "Name a new task", { maxlength: 200 }),
    draft.area("goal", "Its goal, for the agent that takes it", { required: false }),
    h(
      "div.controls",
      {},
      open.length > 0 && afterMenu(draft, open),
      h(
        "span.grow",
        { title: "Agents that work through the queue may take it" },
        draft.checkbox("queue", "In the queue"),
      ),
      h("button.primary", {}, "Add"),
    ),
  );
}

/** @param {Draft} draft @param {Task[]} open */
function afterMenu(draft, open) {
  /** @param {number} count */
  const label = (count) => (count > 0 ? `Comes after ${plural(count, "task")}` : "Comes after");
  /** @param {{currentTarget: Element}} event */
  const onchange = ({ currentTarget: menu }) =>
    menu.querySelector("summary")?.replaceChildren(label(menu.querySelectorAll(":checked").length));
  return h(
    "details.menu.after",
    { onchange },
    h("summary", {}, label(open.filter(({ id }) => `after ${id}` in draft.fields).length)),
    h(
      "div.options",
      {},
      open.map(({ id, name }) => h("div", { key: id }, draft.checkbox(`after ${id}`, name, { "data-once": true }))),
    ),
  );
}

/** @param {string} project @param {Task} task @returns {Promise<boolean>} */
const finish = (project, task) =>
  act("task/done", { name: task.id }, `"${task.name}" is done.`, { project, undo: () => reopen(project, task) });

/** @param {string} project @param {Task} task */
const reopen = (project, task) =>
  act("task/add", { name: task.name }, "", { project, undo: () => finish(project, task) });

/**
 * The key makes Reopen another button, so that a second Enter does not press it.
 * @param {Scene} scene
 * @param {Task} task
 */
export const doneButton = ({ project }, task) =>
  h(
    "button.done-button",
    { key: String(task.done), onclick: () => (task.done ? reopen : finish)(project, task) },
    task.done ? "Reopen" : "Mark as done",
  );

/** @param {Scene} scene @param {Task} task */
export function taskFacts(scene, { holder, provisional, waits_on: waitsOn, after, sessions, created, done }) {
  return [
    holder && !done && h("span", {}, "held by ", who(scene, holder)),
    provisional && tag("provisional", "amber"),
    waitsOn
      ? h("span", {}, `waits on ${listOf(waitsOn)}`)
      : after.length > 0 && h("span", {}, `after ${listOf(after)}`),
    sessions.length > 0 && h("span", {}, plural(sessions.length, "session")),
    h("span", {}, "added ", when(created)),
  ];
}

/** @param {Scene} scene @param {Task} task */
function taskRow(scene, task) {
  return h(
    "article.row.task",
    { key: task.id },
    h(
      "div.what.grow",
      {},
      h("a.title.clip", { href: link("task", { name: task.id }), "data-row": true }, task.name),
      task.goal && h("span.clip", {}, task.goal),
      h("span.facts", {}, taskFacts(scene, task)),
    ),
    doneButton(scene, task),
  );
}
