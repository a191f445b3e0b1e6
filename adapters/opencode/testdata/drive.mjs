// Plays OpenCode through one turn and a wake-up, and prints what the plugin did.
// Usage: node drive.mjs PLUGIN
const { Agentsync } = await import(process.argv[2]);
const promptAsync = async ({ body }) => console.log("woken:", body.agent, body.parts[0].text);
const get = async ({ path }) => ({ data: { parentID: path.id === "child" ? "s" : undefined } });
const hooks = await Agentsync({ client: { session: { get, promptAsync } }, directory: "/repo" });

const chat = { message: { id: "m", agent: "plan" }, parts: [{ id: "p", type: "text", text: "fix it" }] };
await hooks["chat.message"]({ sessionID: "s" }, chat);
console.log("parts:", chat.parts.map((part) => part.text).join("|"));

const call = { tool: "edit", sessionID: "child", callID: "c" };
console.log("refusal:", await hooks["tool.execute.before"](call, { args: {} }).then(() => "none", (error) => error.message));

const result = { output: "edited" };
await hooks["tool.execute.after"](call, result);
console.log("output:", result.output.replace("\n\n", "|"));

const shell = { env: {} };
await hooks["shell.env"](call, shell);
console.log("shell:", shell.env.OPENCODE_SESSION_ID);

await hooks.event({ event: { type: "session.idle", properties: { sessionID: "s" } } });
