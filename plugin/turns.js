// What OpenClaw says about each session's current turn. No one hook is told all of it.
const MOST_SESSIONS = 2_000;
const SEEN_CHARS = 100_000;

export class Turns {
  #turns = new Map();
  #parents = new Map();

  // From a hook's context. A new run starts afresh, since people can share a session.
  note(ctx) {
    const known = this.#turns.get(ctx.sessionKey);
    const turn = known && known.runId === ctx.runId ? known : { runId: ctx.runId, waitedMs: 0, files: [], facts: {} };
    Object.assign(turn.facts, {
      agent: ctx.agentId,
      session: ctx.sessionKey,
      channel: ctx.channel ?? ctx.messageProvider,
      sender_id: ctx.senderId,
      trigger: ctx.trigger,
      parent: this.#parents.get(ctx.sessionKey),
    });
    if (ctx.inputProvenance?.kind === "inter_session") {
      turn.facts.relayed = true;
      turn.facts.source = lineage(this.#turns.get(ctx.inputProvenance.sourceSessionKey)?.facts);
    }
    turn.ended = false;
    keep(this.#turns, ctx.sessionKey, turn);
    return turn;
  }

  // From a tool factory's context, which alone says whether the sender is the owner.
  noteSender(ctx) {
    const facts = this.#turns.get(ctx.sessionKey)?.facts;
    if (facts && facts.sender_id === ctx.requesterSenderId) facts.sender_is_owner = ctx.senderIsOwner;
  }

  noteSpawn(child, requester) {
    keep(this.#parents, child, lineage(this.#turns.get(requester)?.facts));
  }

  end(ctx) {
    const turn = this.#turns.get(ctx.sessionKey);
    if (turn && turn.runId === ctx.runId) turn.ended = true;
  }

  current(sessionKey) {
    const turn = this.#turns.get(sessionKey);
    return turn?.ended ? undefined : turn;
  }

  ofTool(ctx) {
    const facts = this.current(ctx.sessionKey)?.facts;
    return {
      ...facts,
      agent: ctx.agentId,
      session: ctx.sessionKey,
      channel: facts?.channel ?? ctx.messageChannel,
      sender_id: ctx.requesterSenderId ?? facts?.sender_id,
      sender_is_owner: ctx.senderIsOwner,
      parent: this.#parents.get(ctx.sessionKey),
    };
  }
}

// The latest texts in the model's context.
export function textsOf(messages) {
  const texts = [];
  let room = SEEN_CHARS;
  for (const message of messages.toReversed()) {
    if (room <= 0) break;
    if (message.role !== "user" && message.role !== "assistant") continue;
    texts.push(textOf(message).slice(0, room));
    room -= texts.at(-1).length;
  }
  return texts;
}

export function replyIn(messages) {
  const answer = messages.slice(messages.findLastIndex((message) => message.role === "user") + 1);
  return textsOf(answer).toReversed().join("\n");
}

function textOf({ content }) {
  if (!Array.isArray(content)) return String(content ?? "");
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

// A copy, cut off where two sessions that answer each other would nest without end.
function lineage(facts, depth = 8) {
  if (!facts || !depth) return undefined;
  return { ...facts, parent: lineage(facts.parent, depth - 1), source: lineage(facts.source, Math.min(depth - 1, 2)) };
}

function keep(map, key, value) {
  map.delete(key);
  map.set(key, value);
  if (map.size > MOST_SESSIONS) map.delete(map.keys().next().value);
}
