// Finds words in prompts and replies, as they are typed.

/** @import { FetchingView, Scene } from "../types.js" */
import { adjust, link } from "../address.js";
import { Refusal, get } from "../api.js";
import { h } from "../dom.js";
import { empty, heading, more, notices, prose, rowLimit, when } from "../parts.js";
import { about, shortRef } from "../words.js";

/** @type {FetchingView} */
export async function search(scene) {
  const { text = "" } = scene.params;
  return [
    heading("Search", "The prompts and replies of every agent on this host"),
    h("input.query", {
      key: "query",
      type: "search",
      value: text,
      placeholder: "Words to find",
      "aria-label": "Words to find",
      "data-arrive": true,
      "data-press": "/",
      oninput: (event) => adjust({ text: event.target.value, rows: "" }),
    }),
    text.trim()
      ? await results(scene, text).catch(refused)
      : empty("Find a past conversation", "A round is found if it has all the words. Case and endings do not matter."),
  ];
}

/** refused keeps the box on the page, so that the query can be mended. @param {unknown} error */
function refused(error) {
  if (!(error instanceof Refusal)) throw error;
  return empty("Nothing to search for", prose(error.message));
}

/** @param {Scene} scene @param {string} text */
async function results(scene, text) {
  const { hits, total, incomplete } = await get("search", { text, limit: rowLimit(scene, 30) });
  return [
    notices(incomplete ? ["Some text has yet to be indexed, so there may be more."] : []),
    hits.length === 0
      ? empty("Nothing found", "No round in this project has all those words. Try fewer.")
      : h(
          "section.card",
          { key: "hits" },
          hits.map(({ ref, round, snippet, time }) => {
            const session = scene.sessions.get(ref);
            return h(
              "a.row.hit",
              { key: `${ref} ${round}`, href: link("session", { ref, round }), "data-row": true },
              h(
                "span.facts",
                {},
                session && h("strong.clip", {}, about(session)),
                h("span.ref", {}, shortRef(ref)),
                h("span.grow", {}, `round ${round}`),
                when(time),
              ),
              h("span.text", {}, highlight(snippet, text)),
            );
          }),
        ),
    more(hits.length, total),
  ];
}

/** @param {string} snippet @param {string} query */
function highlight(snippet, query) {
  const words = query.match(/[\p{L}\p{N}]+/gu);
  if (!words) return snippet;
  return snippet.split(new RegExp(`(${words.join("|")})`, "iu")).map((part, i) => (i % 2 ? h("mark", {}, part) : part));
}
