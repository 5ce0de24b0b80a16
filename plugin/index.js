// Passes OpenClaw's turns and tool calls to Trident's server, which decides who may see what.
import fs from "node:fs";
import path from "node:path";
import { Server } from "./server.js";
import { Turns, replyIn, textsOf } from "./turns.js";

const WAIT_MS = 950;
const TOOL_WAIT_MS = 60_000;
const PROMPT_CHARS = 100_000;
// OpenClaw puts these in the system prompt, whoever is speaking.
const OWNERS_FILES = new Set(["memory.md", "user.md"]);
// Tool Search hides the other tools' parameters until the model asks for them.
const ALWAYS_SHOWN = new Set(["memory_search", "memory_get", "memory_store", "memory_update"]);

// OpenClaw loads and registers a plugin several times in one process.
const shared = (globalThis[Symbol.for("trident.plugin")] ??= { turns: new Turns(), servers: new Map() });

export default {
  id: "trident",
  name: "Trident",
  register(api) {
    const settings = api.pluginConfig ?? {};
    if (!settings.home) return api.logger.warn("trident: not set up; run `trident connect openclaw`");
    const key = JSON.stringify([settings.home, settings.command]);
    if (!shared.servers.has(key)) shared.servers.set(key, new Server(settings, api.logger));
    const server = shared.servers.get(key);
    api.registerService({ id: "trident-server", start: () => server.start(), stop: () => server.stop() });
    registerHooks(api, server, settings);
    registerTools(api, server, settings);
  },
};

function registerHooks(api, server, settings) {
  const { turns } = shared;

  // A turn has one allowance of time for all its calls, and goes on whatever happens.
  async function ask(turn, route, body, otherwise) {
    const started = performance.now();
    const left = Math.max(Math.floor((settings.waitMs ?? WAIT_MS) - turn.waitedMs), 1);
    try {
      const request = { turn: described(api, turn.facts), wait_ms: left, ...body };
      return await server.post(route, request, AbortSignal.timeout(left));
    } catch (error) {
      api.logger.warn(`trident: ${otherwise}: ${error.message}`);
      return undefined;
    } finally {
      turn.waitedMs += performance.now() - started;
    }
  }

  async function capture(ctx, reply) {
    if (!ctx.agentId) return;
    const turn = { waitedMs: 0, facts: { agent: ctx.agentId, session: ctx.sessionKey } };
    const body = { transcript: transcriptOf(settings, ctx), reply };
    await ask(turn, "/turns/after", body, "the next sync will capture this turn");
  }

  async function withholdOwnersFiles({ context }) {
    const files = context.bootstrapFiles;
    const isOwners = (file) => OWNERS_FILES.has(file.name.toLowerCase());
    const turn = turns.current(context.sessionKey);
    if (!files.some(isOwners)) return;
    context.bootstrapFiles = files.filter((file) => !isOwners(file));
    if (!turn) return;
    const answer = await ask(turn, "/turns/audience", {}, "cannot ask whose turn this is");
    if (answer ? answer.audience === "owner" : isPlainlyOwners(described(api, turn.facts))) {
      context.bootstrapFiles = files;
      turn.files = files.filter(isOwners).map((file) => file.content ?? "");
    }
  }

  // These two come before the workspace's files are read. OpenClaw skips each on some paths.
  api.on("before_agent_reply", (_, ctx) => void turns.note(ctx));
  api.on("before_model_resolve", (_, ctx) => void turns.note(ctx));
  api.registerHook("agent:bootstrap", withholdOwnersFiles, { name: "trident-owners-files" });
  api.on("subagent_spawned", (event, ctx) => turns.noteSpawn(event.childSessionKey, ctx.requesterSessionKey));

  api.on("before_prompt_build", async (event, ctx) => {
    const turn = turns.note(ctx);
    const body = {
      prompt: (event.currentUserMessage ?? event.prompt).slice(-PROMPT_CHARS),
      seen: textsOf(event.messages),
      files: turn.files,
      compacted: event.messages.some((message) => message.role === "compactionSummary"),
    };
    const answer = await ask(turn, "/turns/before", body, "this turn goes on without recall");
    turn.waitedMs = 0; // a retry of the run has its own allowance
    for (const problem of answer?.problems ?? []) api.logger.warn(`trident: ${problem}`);
    return answer && { appendSystemContext: answer.standing || undefined, prependContext: answer.context || undefined };
  });

  api.on("agent_end", (event, ctx) => {
    if (event.success) turns.end(ctx); // a failed attempt may be tried again
    return capture(ctx, replyIn(event.messages));
  });
  for (const hook of ["before_compaction", "after_compaction", "before_reset"]) api.on(hook, (_, ctx) => capture(ctx));
}

function registerTools(api, server, settings) {
  const { turns } = shared;
  for (const tool of JSON.parse(fs.readFileSync(new URL("./tools.json", import.meta.url), "utf8"))) {
    const create = (ctx) => {
      turns.noteSender(ctx);
      return {
        ...tool,
        ...(ALWAYS_SHOWN.has(tool.name) && { catalogMode: "direct-only" }),
        async execute(_, args, cancelled) {
          const signal = AbortSignal.any([AbortSignal.timeout(TOOL_WAIT_MS), cancelled].filter(Boolean));
          const turn = described(api, turns.ofTool(ctx));
          const body = { turn, arguments: args ?? {}, transcript: transcriptOf(settings, ctx) };
          const reply = await server.post(`/turns/tools/${tool.name}`, body, signal).catch((error) => {
            throw new Error(`Trident: ${error.message}`);
          });
          return { content: [{ type: "text", text: reply.text }], details: {} };
        },
      };
    };
    api.registerTool(create, { name: tool.name });
  }
}

function transcriptOf(settings, ctx) {
  return path.join(settings.stateDir, "agents", ctx.agentId ?? "main");
}

// Groups can be routed into the main session, and then its key no longer says who is listening.
function described(api, facts) {
  const config = api.runtime.config.current();
  const scopes = [config?.session, ...(config?.bindings ?? []).map((binding) => binding.session)];
  const shared_with_groups = scopes.some((session) => session?.scope === "global" || session?.groupScope === "main");
  return { ...facts, shared_with_groups };
}

// While the server is down, the owner keeps their files only where OpenClaw itself leaves no doubt.
function isPlainlyOwners({ session, channel, sender_id, sender_is_owner, trigger, parent, shared_with_groups }) {
  if (parent || shared_with_groups || /(^|:)(group|channel|room|hook|subagent):/.test(session)) return false;
  if (sender_is_owner) return true;
  return !/:(direct|dm):/.test(session) && !sender_id && (!channel || channel === "webchat" || trigger === "heartbeat");
}
