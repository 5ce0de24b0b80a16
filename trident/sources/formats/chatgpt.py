"""A ChatGPT export. Each record is a whole conversation: a tree whose live branch ends at `current_node`."""

from collections.abc import Iterator

from trident.sources.formats.content import Call, Calls, split_content
from trident.sources.formats.reader import Json, Reader, as_id, unknown
from trident.sources.messages import Entry, Message, VisibilityChange

_THINKING = ("thoughts", "reasoning_recap")
_INJECTED = ("user_editable_context", "model_editable_context")
_TEXT_FIELDS = ("text", "result", "content", "user_profile", "user_instructions", "model_set_context")


class ChatGptReader(Reader):
    name = "chatgpt"

    @staticmethod
    def recognises(record: Json) -> bool:
        return isinstance(record.get("mapping"), dict)

    def read(self, record: Json) -> Iterator[Entry]:
        nodes = record["mapping"]
        session = as_id(record.get("conversation_id") or record.get("id") or record.get("create_time"))
        session = session or self.context.session.id
        order = _depth_first(nodes)
        live = _way_to_root(nodes, record.get("current_node") if record.get("current_node") in nodes else None, order)
        time = self.first_time(record.get("create_time"))
        shown: dict[bool, list[str]] = {True: [], False: []}
        for node in (node for node in order if nodes[node].get("message")):
            body = nodes[node]["message"]
            message = self._message(session, body)
            message.time = time = self.first_time(body.get("create_time")) or time
            message.source_id = as_id(body.get("id")) or node
            parent = nodes.get(nodes[node].get("parent")) or {}
            message.parent_source_id = as_id((parent.get("message") or {}).get("id"))
            message.visibility = "current" if node in live else "retracted"
            shown[node in live].append(message.source_id)
            yield message
        if shown[False]:  # an earlier export may have had another branch live
            yield VisibilityChange(self.context.session.agent, (session,), "retracted", tuple(shown[False]))
            yield VisibilityChange(self.context.session.agent, (session,), "current", tuple(shown[True]))

    def _message(self, session: str, body: Json) -> Message:
        author, content = body["author"], body.get("content") or {}
        if (role := author.get("role")) not in ("user", "assistant", "tool", "system"):
            raise unknown("role", role)
        thoughts = [thought.get("content") for thought in content.get("thoughts") or ()]
        text, detail, _ = split_content([*(content.get("parts") or ()), *thoughts, *map(content.get, _TEXT_FIELDS)])
        message = Message(session=session, role=role, text=text, detail=detail, agent=self.context.session.agent)
        is_hidden = (body.get("metadata") or {}).get("is_visually_hidden_from_conversation")
        if content.get("content_type") in _THINKING:
            message.text, message.detail = "", f"[thinking] {text}"
        elif role == "assistant" and body.get("recipient") not in (None, "all"):
            message.text, message.detail = "", str(Call("", body["recipient"], text))
        elif role == "tool":
            message.tool, echoes = Calls({}).result_of(None, author.get("name"))
            message.cleaned = "" if echoes else None
        elif role == "system" or is_hidden or content.get("content_type") in _INJECTED:
            message.role, message.cleaned = "system", ""
        message.by_owner = message.role == "user"
        return message


def _depth_first(nodes: Json) -> list[str]:
    children: dict[str | None, list[str]] = {}
    for node, links in nodes.items():
        children.setdefault(links.get("parent") if links.get("parent") in nodes else None, []).append(node)
    order, waiting = [], children.get(None, [])[::-1]
    while waiting:
        order.append(waiting.pop())
        waiting += children.get(order[-1], [])[::-1]
    return list(dict.fromkeys([*order, *nodes]))


def _way_to_root(nodes: Json, tip: str | None, order: list[str]) -> set[str]:
    way: set[str] = set()
    node = tip or next(reversed(order), None)
    while node is not None and node in nodes and node not in way:
        way.add(node)
        node = nodes[node].get("parent")
    return way
