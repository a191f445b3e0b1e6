// Draws the view that the address names, again whenever it or the project changes.

/** @import { State } from "./types.js" */
import { here } from "./address.js";
import { Refusal, Unreachable, get } from "./api.js";
import { byId, patch } from "./dom.js";
import { closeMenus, onKey } from "./keys.js";
import { listen } from "./live.js";
import { closeDialog } from "./overlays.js";
import { empty, prose } from "./parts.js";
import { shell } from "./shell.js";
import { views } from "./views/index.js";

const sessionsFetched = 1000;
const hiddenPulse = 15000;
/** A draw that takes longer has mostly waited for the server. */
const longestRest = 400;

/** @type {State} */
const state = { link: "connecting" };
let shownPage = "";
let latestDraw = 0;

/** @param {boolean} reuse what every view is given, when only the address has changed */
async function load(reuse) {
  const { view, params } = here();
  const page = Object.hasOwn(views, view)
    ? views[view]
    : { draw: () => empty("There is no such page", "Choose one from the menu.") };
  const fetched = page.fetch?.(params);
  fetched?.catch(() => {}); // it is awaited below, unless the overview fails first
  const [overview, desk] = await Promise.all([
    (reuse && state.overview) || get("overview", { limit: Math.max(sessionsFetched, Number(params.rows) || 0) }),
    (reuse && state.overview && state.desk) || get("attention"),
  ]);
  const sessions = new Map(overview.sessions.map((session) => [session.ref, session]));
  try {
    return {
      overview,
      desk,
      content: await page.draw({ params, overview, desk, project: desk.current, sessions }, await fetched),
    };
  } catch (error) {
    return { overview, desk, content: explain(error) };
  }
}

/** @param {unknown} error */
function explain(error) {
  if (error instanceof Unreachable) throw error;
  if (!(error instanceof Refusal)) {
    console.error(error);
    return empty("This view has failed", `That is a fault in agentsync: ${error}. The other views may still work.`);
  }
  if (error.status === 401)
    return empty(
      "This link is not valid",
      prose("Each run of `agentsync ui` has its own token. Open the link that it printed."),
    );
  return empty("This cannot be shown", prose(error.message));
}

/** draw reports false if a later one overtook it. */
async function draw(reuse = false) {
  const turn = ++latestDraw;
  // If the server is away, what is on the screen stays, under a banner.
  const loaded = await load(reuse)
    .catch((error) => ({ content: explain(error) }))
    .catch(() => undefined);
  if (turn !== latestDraw) return false;
  Object.assign(state, loaded);
  const { view, params } = here();
  const page = loaded ? [view, params.project, params.ref, params.name, params.round].join() : shownPage;
  patch(byId("frame"), shell(state));
  if (page !== shownPage) {
    byId("view").replaceChildren();
    scrollTo(0, 0);
  }
  if (loaded) {
    patch(byId("view"), loaded.content);
    byId("view").dataset.view = view;
  }
  shownPage = page;
  setTitle();
  arrive();
  return true;
}

function setTitle() {
  const count = state.desk?.needs.length;
  document.title = `${count ? `(${count}) ` : ""}${state.overview?.project ?? "Dashboard"} · agentsync`;
}

const arrivedAt = new WeakSet();

/** arrive moves to what the address points at, once. */
function arrive() {
  for (const target of document.querySelectorAll("main [data-arrive]")) {
    if (arrivedAt.has(target) || !(target instanceof HTMLElement)) continue;
    arrivedAt.add(target);
    target.focus();
    if (target instanceof HTMLInputElement && target.type === "search") target.select();
    if (target instanceof HTMLTextAreaElement) target.selectionStart = target.value.length;
  }
}

let stale = false;
let refreshing = false;

/** refresh draws once for any number of calls meanwhile, and rests as long as it worked. */
async function refresh() {
  stale = true;
  if (refreshing) return;
  for (refreshing = true; stale;) {
    stale = false;
    const began = performance.now();
    if (!(await draw())) stale = true; // the later one may have reused the old overview
    await new Promise((resume) => setTimeout(resume, Math.min(performance.now() - began, longestRest)));
  }
  refreshing = false;
}

let project = here().params.project;
let hangUp = () => {};

/** A hidden tab lets go of its stream, since a browser allows a server only six. */
function connect() {
  hangUp();
  if (document.hidden) return;
  refresh(); // without waiting for the stream, whose first line then covers what changed meanwhile
  hangUp = listen((connected) => {
    state.link = connected ? "live" : "lost";
    refresh();
  });
}

/** The title is all that shows of a hidden tab. */
async function refreshHiddenTitle() {
  if (!document.hidden) return;
  state.desk = await get("attention").catch(() => state.desk);
  setTitle();
}

/** The first click of two may have changed what lies under the pointer. @param {MouseEvent} event */
function dropSecondClick(event) {
  if (event.detail > 1 && event.target instanceof Element && event.target.closest("button, a, [role=button]")) {
    event.preventDefault();
    event.stopPropagation();
  }
}

addEventListener("hashchange", () => {
  closeDialog();
  closeMenus();
  if (project === here().params.project) return draw(true);
  project = here().params.project;
  state.overview = undefined;
  connect();
});
addEventListener("keydown", onKey);
addEventListener("click", dropSecondClick, { capture: true });
addEventListener("click", (event) => closeMenus(event.target));
document.addEventListener("visibilitychange", connect);
setInterval(refreshHiddenTitle, hiddenPulse);
connect();
