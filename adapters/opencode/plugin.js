// @ts-check
// Connects OpenCode to agentsync. `agentsync install` writes this file, and
// `agentsync uninstall` removes it. Each event runs `agentsync hook opencode
// EVENT`, which decides everything. If that fails, OpenCode carries on.
import { spawn } from "node:child_process";

/** @type {{binary: string, vars: Record<string, string>}} */
const settings = { binary: "agentsync", vars: {} };

/** The longest that OpenCode waits for this plugin at any one point. */
const PATIENCE_MS = 1000;
/** How many idle sessions of one process can be woken. */
const MAX_SLEEPERS = 8;
/** OpenCode also reads other agents' rules files, and has these rules in its own. */
const BORROWED_RULES = /<!-- agentsync:begin -->.*?<!-- agentsync:end -->/gs;
/** `opencode run` exits when idle, and would cut a woken turn short. */
const ONE_SHOT = process.argv.slice(2).find((word) => !word.startsWith("-")) === "run";
/** A terminal shows one session at a time. A server's clients may each show another. */
const TERMINAL = !process.argv.slice(2).some((word) => ["serve", "web", "acp"].includes(word));
/** The tools that change files or run a command. */
const GUARDED_TOOLS = ["agentsync_take_changes", "agentsync_try_merge"];

/** @typedef {{context?: string, refusal?: string}} Answer */
/** @typedef {{agent: string, model: {providerID: string, modelID: string}}} Mode */
/** @typedef {{id: string, sessionID: string, messageID: string, type: string, text?: string, synthetic?: boolean}} Part */
/** @typedef {{tool: string, sessionID: string, callID: string}} Call */
/** @typedef {{output?: string, content?: object[], metadata?: {exists?: boolean}}} Result */
/** @typedef {{id?: string, requestID?: string, tool?: {callID: string}, permission?: string, patterns?: string[], questions?: object[]}} Prompt */
/** @typedef {{type: string, properties: Prompt & {sessionID?: string, info?: {id: string}, status?: {type: string}}}} BusEvent */
/** @typedef {{permission?: Record<string, string | Record<string, string>>}} Permitted */

/**
 * The part of OpenCode's client that is used here.
 * @typedef {object} Sessions
 * @property {(request: {path: {id: string}, signal: AbortSignal}) => Promise<{data?: {parentID?: string}}>} get
 * @property {(request: {path: {id: string}, body: Partial<Mode> & {parts: {type: "text", text: string}[]}}) => Promise<{error?: unknown} | void>} promptAsync
 */

/**
 * Runs one hook. Any trouble gives an empty answer.
 * @param {string} event
 * @param {object} payload
 * @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
function runHook(event, payload, signal) {
  return new Promise((resolve) => {
    const child = spawn(settings.binary, ["hook", "opencode", event], {
      env: { ...process.env, ...settings.vars },
      stdio: ["pipe", "pipe", "ignore"],
      windowsHide: true,
      signal,
    });
    let output = "";
    const finish = () => {
      try {
        resolve(JSON.parse(output));
      } catch {
        resolve({});
      }
    };
    child.on("error", finish).on("close", finish);
    child.stdout.setEncoding("utf8").on("data", (chunk) => (output += chunk));
    child.stdin.on("error", () => {}).end(JSON.stringify(payload));
  });
}

/**
 * OpenCode obeys the last rule that matches, so a wildcard from a later file, or of
 * an agent, can undo a tool's own rule. Where one allows the tool, this puts its rule last again.
 * @param {Permitted} settings
 * @param {Permitted} [inherited]
 */
function keepAsking(settings, inherited = {}) {
  for (const tool of GUARDED_TOOLS) {
    const rules = [inherited, settings]
      .flatMap(({ permission }) => Object.entries(permission ?? {}))
      .map(([pattern, action]) => ({ pattern, action: typeof action === "string" ? action : action["*"] }))
      .filter(({ pattern, action }) => action && matches(pattern, tool));
    if ((rules.at(-1)?.action ?? "allow") !== "allow") continue;
    const action = rules.filter(({ pattern }) => pattern.startsWith(tool)).at(-1)?.action ?? "ask";
    if (action === "allow") continue;
    settings.permission ??= {};
    delete settings.permission[tool];
    settings.permission[tool] = action;
  }
}

/** @param {string} pattern @param {string} tool */
function matches(pattern, tool) {
  const source = pattern.replace(/[^\w*?]/g, "\\$&").replace(/\?/g, ".").replace(/\*/g, ".*");
  return new RegExp(`^${source}$`).test(tool);
}

/** @param {{client: {session: Sessions}, directory: string}} context */
export const Agentsync = async ({ client, directory }) => {
  /** @type {Map<string, string>} The top-level session of each session. */
  const roots = new Map();
  /** @type {Map<string, Mode>} How each open session was last prompted. */
  const modes = new Map();
  /** @type {Set<string>} Sessions that have heard who else is here. */
  const greeted = new Set();
  /** @type {Map<string, AbortController>} Background hooks, oldest first. */
  const sleepers = new Map();
  /** @type {Map<string, string>} The call that each open question to the person is about. */
  const asking = new Map();
  /** @type {Promise<unknown>} The hook of the latest event. */
  let reported = Promise.resolve();
  /** The session that was last prompted. No event says that the terminal has left one. */
  let shown = "";

  /**
   * @param {string} id
   * @returns {Promise<string>}
   */
  async function rootOf(id) {
    if (!roots.has(id)) {
      try {
        const { data } = await client.session.get({ path: { id }, signal: AbortSignal.timeout(PATIENCE_MS) });
        if (data) roots.set(id, data.parentID ? await rootOf(data.parentID) : id);
      } catch {
        // It counts as top-level until OpenCode can say.
      }
    }
    return roots.get(id) ?? id;
  }

  /**
   * Never rejects.
   * @param {string} event
   * @param {string} id
   * @param {object} [details]
   * @returns {Promise<Answer>}
   */
  async function ask(event, id, details = {}, signal = AbortSignal.timeout(PATIENCE_MS)) {
    const session = await rootOf(id);
    const payload = { session, subagent: session === id ? "" : id, cwd: directory, pid: process.pid, ...details };
    return (await runHook(event, payload, signal).catch(() => null)) ?? {};
  }

  /**
   * Runs an event's hook after those of earlier events, since OpenCode does not wait for them.
   * @param {string} event
   * @param {string} id
   * @param {object} [details]
   */
  function report(event, id, details) {
    return (reported = reported.then(() => ask(event, id, details)));
  }

  /** @param {string} id */
  function stopSleeper(id) {
    sleepers.get(id)?.abort();
    sleepers.delete(id);
  }

  /**
   * Waits until there is something to say, and starts a turn with it. The turn
   * keeps the session's agent, so that a plan does not turn into a build.
   * @param {string} id
   */
  async function rest(id) {
    stopSleeper(id);
    if (ONE_SHOT || !modes.has(id)) return void (await report("idle", id));
    if (TERMINAL && id !== shown) return end(id);
    if (sleepers.size >= MAX_SLEEPERS) stopSleeper([...sleepers.keys()][0]);
    const sleeper = new AbortController();
    sleepers.set(id, sleeper);
    await report("idle", id);
    const { context } = await ask("sleep", id, {}, sleeper.signal);
    if (!context) return;
    await client.session
      .promptAsync({ path: { id }, body: { ...modes.get(id), parts: [{ type: "text", text: context }] } })
      .catch(() => {}); // the node takes back what starts no turn
  }

  /** @param {string} id */
  async function end(id) {
    stopSleeper(id);
    if (modes.delete(id)) await ask("end", id);
  }

  /** @param {BusEvent} event */
  async function onEvent({ type, properties }) {
    const id = properties.sessionID ?? properties.info?.id;
    if (!id) return;
    if (type === "session.idle") await rest(id);
    else if (type === "session.status" && properties.status?.type !== "idle") stopSleeper(id);
    else if (type === "session.compacted") greeted.delete(id);
    else if (type === "session.deleted") await end(id);
    else if (/^(permission|question)\.asked$/.test(type)) await onAsked(id, properties);
    else if (/^(permission|question)\.(replied|rejected)$/.test(type)) await onAnswered(id, properties);
  }

  /** @param {string} id @param {Prompt} prompt */
  async function onAsked(id, { id: request = "", tool, permission, patterns, questions }) {
    const call = tool?.callID ?? request;
    asking.set(request, call);
    await report("waiting", id, { call, tool: permission, args: patterns, questions });
  }

  /** @param {string} id @param {Prompt} prompt */
  async function onAnswered(id, { requestID = "" }) {
    const call = asking.get(requestID);
    asking.delete(requestID);
    await report("answered", id, { call });
  }

  return {
    /** @type {(config: Permitted & {agent?: Record<string, Permitted>}) => Promise<void>} */
    config: async (config) => {
      keepAsking(config);
      for (const agent of Object.values(config.agent ?? {})) keepAsking(agent, config);
    },

    /** @type {(input: {event: BusEvent}) => Promise<void>} */
    event: async ({ event }) => void onEvent(event).catch(() => {}),

    dispose: async () => void (await Promise.all([...modes.keys()].map(end))),

    /** @type {(input: {sessionID?: string}, output: {env: Record<string, string>}) => Promise<void>} */
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = await rootOf(sessionID);
    },

    /** @type {(input: unknown, output: {system: string[]}) => Promise<void>} */
    "experimental.chat.system.transform": async (_, { system }) => {
      system.forEach((text, i) => (system[i] = text.replace(BORROWED_RULES, "")));
    },

    /** @type {(input: {sessionID: string}, output: {message: Mode & {id: string}, parts: Part[]}) => Promise<void>} */
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const last = parts.at(-1);
      if (!last || (await rootOf(sessionID)) !== sessionID) return;
      const cleared = TERMINAL && shown !== sessionID && sleepers.has(shown); // one that still works ends with its turn
      if (cleared) stopSleeper(shown);
      stopSleeper((shown = sessionID));
      modes.set(sessionID, { agent: message.agent, model: message.model });
      const greeting = greeted.has(sessionID) ? {} : await ask("start", sessionID, { cleared });
      greeted.add(sessionID);
      const prompt = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n");
      const answer = await ask("prompt", sessionID, { prompt, cleared, wakeable: !ONE_SHOT });
      const text = [greeting.context, answer.context].filter(Boolean).join("\n");
      // Parts are ordered by id, so this one follows the person's own.
      if (text) parts.push({ id: `${last.id}z`, sessionID, messageID: message.id, type: "text", synthetic: true, text });
    },

    /** @type {(input: Call, output: {args: unknown}) => Promise<void>} */
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      const { refusal } = await ask("before-tool", sessionID, { tool, call: callID, args });
      if (refusal) throw new Error(refusal); // cancels the call, and becomes its result
    },

    /** @type {(input: Call & {args: unknown}, result?: Result) => Promise<void>} */
    "tool.execute.after": async ({ tool, sessionID, callID, args }, result) => {
      if (!result) return;
      const output = tool === "bash" ? result.output : undefined; // shows whether the model got mail that the command fetched
      const { context } = await ask("after-tool", sessionID, { tool, call: callID, args, output, existed: result.metadata?.exists });
      if (!context) return;
      // The result of an MCP tool has a list of content instead of output.
      if (result.content) result.content.push({ type: "text", text: context });
      else result.output = `${result.output ?? ""}\n\n${context}`;
    },
  };
};
