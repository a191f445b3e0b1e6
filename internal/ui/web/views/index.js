/** @import { Page } from "../types.js" */
import { conflicts } from "./conflicts.js";
import { files } from "./files.js";
import { landing } from "./landing.js";
import { messages } from "./messages.js";
import { overview } from "./overview.js";
import { search } from "./search.js";
import { session } from "./session.js";
import { sessions } from "./sessions.js";
import { task } from "./task.js";
import { tasks } from "./tasks.js";
import { fetchTimeline, timeline } from "./timeline.js";

/** @type {Record<string, Page>} */
export const views = {
  overview: { draw: overview, title: "Overview" },
  sessions: { draw: sessions, title: "Sessions" },
  conflicts: { draw: conflicts, title: "Conflicts" },
  landing: { draw: landing, title: "Landing" },
  tasks: { draw: tasks, title: "Tasks" },
  messages: { draw: messages, title: "Messages" },
  timeline: { draw: timeline, fetch: fetchTimeline, title: "Timeline" },
  files: { draw: files, title: "Files" },
  search: { draw: search, title: "Search" },
  session: { draw: session, under: "sessions" },
  task: { draw: task, under: "tasks" },
};

export const menu = Object.keys(views).filter((name) => views[name].title);
