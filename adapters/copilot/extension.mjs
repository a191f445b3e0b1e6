// @ts-check
// Lets a message wake an idle Copilot CLI. `agentsync install` writes this file, and
// `agentsync uninstall` removes it. It runs agentsync as a hook, which decides everything.
import { execFile } from "node:child_process";
// @ts-expect-error Copilot CLI supplies this module.
import { joinSession } from "@github/copilot-sdk/extension";

/** @type {{binary: string, vars: Record<string, string>}} */
const settings = { binary: "agentsync", vars: {} };

const session = await joinSession({});
let sleeper = new AbortController();

/**
 * Runs one hook, and returns its text for the model. Any trouble gives none.
 * @param {string} event
 * @param {AbortSignal} signal
 * @returns {Promise<string | undefined>}
 */
function runHook(event, signal) {
  return new Promise((resolve) => {
    const options = { env: { ...process.env, ...settings.vars }, windowsHide: true, signal };
    const child = execFile(settings.binary, ["hook", "copilot", event], options, (_, output) => {
      try {
        resolve(JSON.parse(output).additionalContext);
      } catch {
        resolve(undefined);
      }
    });
    child.stdin?.on("error", () => {}).end(JSON.stringify({ sessionId: session.sessionId, cwd: process.cwd() }));
  });
}

/**
 * Waits until there is something to say, and starts a turn with it.
 * @param {"open" | "idle"} event What has left the session idle.
 */
async function rest(event) {
  sleeper.abort();
  const { signal } = (sleeper = new AbortController());
  // `copilot -p` can show no dialog. It exits when idle, and would cut a woken turn short.
  if (!session.capabilities.ui?.elicitation) return;
  await runHook(event, signal);
  const prompt = await runHook("sleep", signal);
  if (prompt) await session.send({ prompt }).catch(() => {}); // the node takes back what starts no turn
}

session.on("session.idle", () => rest("idle"));
process.on("exit", () => sleeper.abort()).on("SIGTERM", () => process.exit());
void rest("open");
