// The brief of a session or task, with a budget picker and Copy.

/** @import { Scene } from "../types.js" */
import { get } from "../api.js";
import { h } from "../dom.js";
import { copy } from "../overlays.js";
import { choice, notices } from "../parts.js";
import { plural } from "../words.js";

const budgets = { tiny: "Tiny", small: "Small", standard: "Standard", large: "Large", full: "Full" };

/** @param {Scene} scene @param {string} ref of a session, or the id of a task */
export async function briefPanel({ params: { budget = "standard" } }, ref) {
  const brief = await get("brief", { ref, budget });
  const size = plural(brief.tokens, "token") + (brief.budget ? ` of ${brief.budget.toLocaleString("en")}` : "");
  const cuts = brief.omitted.length > 0 ? ` · ${plural(brief.omitted.length, "section")} cut` : "";
  return [
    notices(brief.notices),
    h(
      "section.card.brief",
      { key: "brief" },
      h(
        "header",
        {},
        choice("budget", budget, budgets),
        h("span.dim.grow", {}, size + cuts),
        h(
          "button.primary",
          { onclick: () => copy(brief.text, "Copied. Paste it into any agent."), "data-press": "c" },
          "Copy",
        ),
      ),
      h("pre.text", {}, brief.text),
    ),
  ];
}
