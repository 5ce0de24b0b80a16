// Plays OpenClaw for one turn, and prints what the plugin did. Arguments: the plugin's entry, the home, the turn.
import { pathToFileURL } from "node:url";

const [entry, home, turn] = process.argv.slice(2);
const { ctx, senderIsOwner } = JSON.parse(turn);
const hooks = {};
const factories = [];
const log = [];
const waits = [];

const timeout = AbortSignal.timeout.bind(AbortSignal);
AbortSignal.timeout = (ms) => (waits.push(ms), timeout(ms));

(await import(pathToFileURL(entry))).default.register({
  pluginConfig: { home, stateDir: home },
  runtime: { config: { current: () => ({}) } },
  logger: { warn: (line) => log.push(line) },
  on: (name, handler) => (hooks[name] = handler),
  registerHook: (name, handler) => (hooks[name] = handler),
  registerTool: (factory) => factories.push(factory),
  registerService() {},
});

hooks.before_model_resolve({}, ctx);
for (const create of factories) create({ sessionKey: ctx.sessionKey, requesterSenderId: ctx.senderId, senderIsOwner });
const context = { sessionKey: ctx.sessionKey, bootstrapFiles: [{ name: "SOUL.md" }, { name: "MEMORY.md" }] };
await hooks["agent:bootstrap"]({ context });
const added = await hooks.before_prompt_build({ prompt: "Hello", messages: [] }, ctx);
console.log(JSON.stringify({ added: added ?? null, files: context.bootstrapFiles.map((file) => file.name), log, waits }));
