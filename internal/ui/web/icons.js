import { h } from "./dom.js";

/** Strokes on a 16 by 16 grid. @type {Record<string, string>} */
const strokes = {
  overview: "M2.5 2.5h11v4h-11zM2.5 9h4.5v4.5H2.5zM9.5 9h4v4.5h-4z",
  landing: "M4.5 2v12M12 13V11c0-3.5-7.5-2.5-7.5-6.5M2.5 4l2-2 2 2",
  sessions: "M2 3h12v10H2zM4.5 6.5l2 1.5-2 1.5M8.5 10h3",
  timeline: "M2 4h6M6 8h8M3.5 12h6",
  files: "M4 2h5l3.5 3.5V14H4zM9 2v3.5h3.5",
  conflicts: "M8 2.5l6 11H2zM8 7v3M8 11.8v.1",
  messages: "M2 3h12v8H7l-3 2.5V11H2z",
  tasks: "M2.5 2.5h11v11h-11zM5.5 8l2 2 3-4",
  search: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.5 10.5L14 14",
  theme: "M13.5 9.5A6 6 0 016.5 2.5a6 6 0 107 7z",
  keys: "M1.5 4h13v8h-13zM4.5 7h.1M8 7h.1M11.5 7h.1M5.5 9.5h5",
  host: "M3 3h10v7.5H3zM1.5 13h13",
  branch: "M5 2v12M11.5 4v1.5c0 3-6.5 2-6.5 5.5",
};

/** @param {string} name */
export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, h("path", { d: strokes[name] }));
