// The last trial merge: the order to land in, what blocks what, and what the check said.

/** @import { Blocked, Check, FetchingView, Landing, Scene, Trial } from "../types.js" */
import { link } from "../address.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { act } from "../overlays.js";
import { card, empty, heading, notices, output, prose, tag, when, who } from "../parts.js";
import { about, isSession, listOf, sentence, shortRef } from "../words.js";

const pathsShown = 6;

/** @type {FetchingView} */
export async function landing(scene) {
  const last = await get("landing");
  const { trial, verdict, time, current } = last;
  if (!trial || !time) {
    return [
      heading("Landing", "Whether everyone's work will land, and in what order", tryButton(scene, last)),
      empty(
        "No trial has run",
        "A trial merges the work of every checkout onto the target, and changes none of them. ",
        savedCheck(last),
      ),
    ];
  }
  const summary = trial.work.length > 0 ? verdict : `There is no work that ${trial.target} lacks`;
  return [
    heading("Landing", [summary, " · tried ", when(time)], tryButton(scene, last)),
    notices(current ? [] : ["The target or someone's work has changed since this trial."]),
    trial.order.length > 0 &&
      card(
        "order",
        `Land on ${trial.target} in this order`,
        null,
        trial.order.map((ref, i) => workRow(scene, trial, ref, h("span.place", {}, i + 1))),
      ),
    trial.blocked.length > 0 &&
      card(
        "blocked",
        "Blocked",
        null,
        trial.blocked.map((blocked) =>
          workRow(scene, trial, blocked.session, blockedTag(blocked), obstacle(scene, trial, blocked)),
        ),
      ),
    checkCard(trial, last),
  ];
}

/** @param {Scene} scene @param {Landing} last */
export function tryButton({ project }, { running, trial, check }) {
  const onclick = () => running || act("try", {}, "", { project });
  const title = check ? `Merge all the work, and run ${check}` : "Merge all the work";
  return h(
    "button.primary.try",
    { onclick, title, "aria-disabled": running && "true" },
    running ? "Trying…" : trial ? "Try again" : "Try now",
  );
}

/** workName is model.Work.Name. @param {Trial} trial @param {string} ref */
export function workName({ work }, ref) {
  const found = work.find(({ session }) => session === ref);
  return found?.branch ? found.branch + (found.remote ? ` on ${found.host}` : "") : shortRef(ref);
}

/** @param {Blocked} blocked */
export const blockedTag = ({ reason, easy }) =>
  easy ? tag("easy", "amber") : tag(reason, reason === "unseen" || reason === "unjudged" ? "" : "red");

/**
 * @param {Scene} scene
 * @param {Trial} trial
 * @param {string} ref
 * @param {Element} lead
 * @param {import("../types.js").Child} [detail]
 */
function workRow(scene, trial, ref, lead, detail) {
  const work = trial.work.find(({ session }) => session === ref);
  const session = scene.sessions.get(ref);
  const leftOut = work?.left_out?.map(({ path, reason }) => `${path} (${reason})`) ?? [];
  return h(
    "article.row.work",
    { key: ref, tabindex: -1, "data-row": true },
    h("span", {}, lead),
    h(
      "div.what",
      {},
      h("strong.clip", {}, workName(trial, ref), session && h("span.dim", {}, ` · ${about(session)}`)),
      h(
        "span.facts",
        {},
        work && h("span", {}, work.owner),
        isSession(ref) && who(scene, ref),
        work && work.commit !== work.head && tag("uncommitted"),
      ),
      leftOut.length > 0 && h("p.dim", {}, `Tried without ${listOf(leftOut)}.`),
      work?.dated && h("p.dim", {}, `It may have changed: ${work.dated}.`),
      detail,
    ),
  );
}

/** @param {Scene} scene @param {Trial} trial @param {Blocked} blocked */
function obstacle({ overview }, trial, { reason, easy, with: others, paths, union, detail }) {
  if (reason === "unseen") return h("p", {}, prose(`It could not be seen: ${detail}.`));
  if (reason === "unjudged") return h("p", {}, prose(`It is not known whether it merges: ${detail}.`));
  const names = h("strong", {}, listOf(others.map((ref) => workName(trial, ref))) || "the rest");
  const words = {
    merge: easy ? ["Only adds lines where ", names, " does"] : ["Does not merge with ", names],
    broken: ["Merges with ", names, ", and the check then fails"],
    fails: "Fails the check on its own",
  }[reason];
  const files = paths
    .slice(0, pathsShown)
    .map((path, i) => [
      i > 0 ? ", " : ", in ",
      overview.conflicts.some((conflict) => conflict.path === path)
        ? h("a.path.link", { href: link("conflicts", { file: path }) }, path)
        : h("span.path", {}, path),
    ]);
  return [
    h("p", {}, words, files, paths.length > pathsShown && ` and ${paths.length - pathsShown} more`, "."),
    union && [
      h("p.dim", {}, `To have git keep both sides' lines, add this to .gitattributes on ${trial.target}:`),
      output(union.join("\n")),
    ],
    detail && output(detail),
  ];
}

/** @param {Landing} last */
function savedCheck({ check, auto }) {
  if (!check)
    return prose("No check is saved, so a trial here only merges. `agentsync try --run CMD --save` saves one.");
  return [
    "A trial here runs the saved check, ",
    h("code", {}, check),
    auto ? ", which also runs by itself as turns end." : ".",
  ];
}

/** @param {Trial} trial @param {Landing} last */
function checkCard(trial, last) {
  const { check } = trial;
  const unchecked = check?.unchecked?.map((ref) => workName(trial, ref));
  return card(
    "check",
    "Check",
    null,
    h(
      "div.row",
      {},
      check
        ? h(
            "div.what.grow",
            {},
            h("p", {}, h("code", {}, check.command), " ", outcome(trial, check)),
            unchecked &&
              h(
                "p.dim",
                {},
                `It ran without ${listOf(unchecked)}: another person's code runs only if try.allow_owners names them.`,
              ),
            check.together &&
              h("p", {}, `Land ${listOf(check.together.map((ref) => workName(trial, ref)))} together.`),
            check.caveats?.map((caveat) => h("p.dim", {}, `${sentence(caveat)}.`)),
            check.output && output(check.output),
          )
        : h("p.dim", {}, "No check ran."),
    ),
    h("footer", {}, savedCheck(last)),
  );
}

/** @param {Trial} trial @param {Check} check */
function outcome({ target, order }, check) {
  if (check.not_run) return `did not run: ${check.not_run}.`;
  if (check.target_fails) return `fails on ${target} alone, so nobody is blamed.`;
  if (check.unproven) return `has not proven the order: ${check.unproven}.`;
  if (check.flaky)
    return `is flaky: it failed, and then passed on the same files.${check.passed ? "" : " The order is not proven."}`;
  const passes =
    order.length > (check.unchecked?.length ?? 0) ? "passes on the work in the order." : `passes on ${target} alone.`;
  return check.passed ? passes : `fails with all the work together, and ${passes}`;
}
