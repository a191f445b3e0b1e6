// The frame around every view: project, menu, and the state of the connection.

/** @import { Desk, Overview, State } from "./types.js" */
import { here, link } from "./address.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { showKeys } from "./keys.js";
import { prose } from "./parts.js";
import { toggleTheme } from "./theme.js";
import { menu, views } from "./views/index.js";
import { ago, dayAndClock, isLive, isUrgent, placeOf } from "./words.js";

const linkWords = { connecting: "Connecting", live: "Live", stale: "Hub away", lost: "Reconnecting" };

/** @param {State} state */
export function shell({ overview, desk, link: stream }) {
  const current = views[here().view]?.under ?? here().view;
  const counts = overview && desk ? countsOf(overview, desk) : {};
  const connection = stream === "live" && desk?.stale_since ? "stale" : stream;
  return [
    h(
      "header.sidebar",
      {},
      h(
        "a.brand",
        { href: link("overview"), "aria-label": "agentsync" },
        h("img", { src: "icon.svg", alt: "" }),
        h("span", {}, "agentsync"),
      ),
      desk && projectMenu(desk),
      h(
        "nav",
        { "aria-label": "Views" },
        menu.map((name) =>
          h(
            "a",
            { href: link(name), title: views[name].title, "aria-current": name === current && "page" },
            icon(name),
            h("span.name", {}, views[name].title),
            counts[name],
          ),
        ),
      ),
      h(
        "div.status",
        {},
        h("span.connection", { "data-state": connection, role: "status" }, linkWords[connection]),
        h(
          "button.quiet",
          { onclick: toggleTheme, title: "Light or dark (t)", "aria-label": "Light or dark" },
          icon("theme"),
        ),
        h("button.quiet.keys-button", { onclick: showKeys, title: "Keys (?)", "aria-label": "Keys" }, icon("keys")),
      ),
    ),
    connection === "lost" &&
      overview &&
      h(
        "p.banner.lost",
        { role: "alert" },
        prose("Not live. Trying again; if `agentsync ui` was restarted, open its new link."),
      ),
    connection === "stale" &&
      desk?.stale_since &&
      h(
        "p.banner",
        { role: "alert" },
        `The hub is away. Teammates' data is stale since ${dayAndClock.format(new Date(desk.stale_since))} (${ago(desk.stale_since)}). `,
        "This host's is live, and is sent when the hub is back.",
      ),
  ];
}

/** @param {number} count @param {string} tone @param {string} title */
const badge = (count, tone, title) => count > 0 && h("span.count", { "data-tone": tone, title }, count);

/** @param {Overview} overview @param {Desk} desk @returns {Record<string, Element | false>} */
function countsOf({ sessions, conflicts, tasks }, { needs, current }) {
  const ours = needs.filter((need) => need.project === current);
  return {
    overview: badge(needs.length, "amber", "Needs you, in all projects"),
    sessions: badge(sessions.filter(isLive).length, "", "Live"),
    conflicts: badge(conflicts.length, conflicts.some(isUrgent) ? "red" : "", "Standing conflicts"),
    landing: badge(ours.filter((need) => need.kind === "broken").length, "red", "Broken"),
    tasks: badge(tasks.length, "", "Open tasks"),
    messages: badge(ours.filter((need) => need.message).length, "amber", "For you to read or approve"),
  };
}

/** A list of links, since a <select> would change the project at an arrow key. @param {Desk} desk */
function projectMenu(desk) {
  const shown = desk.projects.find(({ id }) => id === desk.current);
  return h(
    "details.menu.project",
    {},
    h(
      "summary",
      { title: shown?.dir },
      h("span.clip", {}, shown?.name, h("span.dim", {}, shown && ` ${placeOf(desk, shown)}`)),
    ),
    h(
      "div.options",
      {},
      desk.projects.map(({ id, name, dir }) =>
        h(
          "a",
          { key: id, href: link("overview", { project: id }), "aria-current": id === desk.current && "true" },
          h("span.what", {}, h("strong.clip", {}, name), h("span.dim.path", {}, dir)),
          badge(desk.needs.filter((need) => need.project === id).length, "amber", "Needs you"),
        ),
      ),
    ),
  );
}
