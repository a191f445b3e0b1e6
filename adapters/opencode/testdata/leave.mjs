// Plays OpenCode through three conversations, of which the second is left in mid-turn.
// Usage: node leave.mjs PLUGIN [ARGUMENT]
const { Agentsync } = await import(process.argv[2]);
const hooks = await Agentsync({ client: { session: { get: async () => ({ data: {} }) } }, directory: "/repo" });
const prompt = (id) => hooks["chat.message"]({ sessionID: id }, { message: { id: "m" }, parts: [{ id: "p", type: "text", text: "go" }] });
const idle = (id) => hooks.event({ event: { type: "session.idle", properties: { sessionID: id } } });

await prompt("first");
await idle("first");
await prompt("second");
await prompt("third");
await idle("second");
