"""The parts of a message's content, which all formats shape alike, and tool results that only echo memory."""

import json
import re
from typing import NamedTuple

from trident.sources.formats.reader import Json, keep_recent

_CALL_TYPES = ("toolCall", "tool_use", "tool_call", "server_tool_use", "function")
_MEMORY_TOOL = re.compile(r"(?:^|__|[:./])(?:memory_\w+|lcm_\w+|trident\w*|memory|bio)$", re.IGNORECASE)
_MEMORY_READ = re.compile(
    r"(?<![\w-])(?:MEMORY|SESSION-STATE)\.md|\.learnings\b|\.trident\b"
    r"|(?<![\w-])memory[/\\]+(?:(?:daily|self|lessons|projects|semantic|heartbeat|reflections|ontology|layer0)\b|\*)"
    r"|\b(?:grep|rg) [^\n|;]{0,200} memory\b"
    r"|\btrident (?:search|recall|list|expand|explain|graph|briefing|remember|reflect|snapshot diff)\b"
)
_PLACES = ("path", "file_path", "filePath", "file", "paths", "command", "cmd", "code")


class Call(NamedTuple):
    id: str
    name: str
    arguments: object

    def __str__(self) -> str:
        written = self.arguments if isinstance(self.arguments, str) else json.dumps(self.arguments, ensure_ascii=False)
        return f"[call {self.name}] {written}"


class Content(NamedTuple):
    text: str
    detail: str
    calls: list[Call]


def split_content(content: object) -> Content:
    if isinstance(content, str) or content is None:
        return Content(content or "", "", [])
    said: list[str] = []
    details: list[str] = []
    calls = []
    for part in content if isinstance(content, list) else [content]:
        if not isinstance(part, dict):
            said.append("" if part is None else str(part))
        elif part.get("type") in _CALL_TYPES:
            function = part.get("function") or part
            arguments = function.get("arguments", function.get("input"))
            calls.append(Call(str(part.get("id")), str(function.get("name")), arguments))
            details.append(str(calls[-1]))
        elif part.get("type") in ("thinking", "reasoning"):
            details.append(f"[thinking] {part.get('thinking') or part.get('text') or ''}")
        elif isinstance(part.get("text"), str):
            said.append(part["text"])
        elif part.get("type") == "tool_result":
            said.append(split_content(part.get("content")).text)
        elif kind := part.get("type") or part.get("content_type"):
            details.append(f"[{kind}]")  # an image or a file: its bytes are no text
        else:
            said.append(json.dumps(part, ensure_ascii=False))
    return Content("\n".join(filter(None, said)), "\n".join(details), calls)


class Calls:
    """The latest tool calls, to tell what a result answers."""

    def __init__(self, state: Json) -> None:
        self._recent: Json = state.setdefault("calls", {})

    def add(self, *calls: Call) -> None:
        for call_id, name, arguments in calls:
            if name == "tool_call" and isinstance(arguments, dict):  # OpenClaw's deferred tools
                name, arguments = str(arguments.get("id")), arguments.get("args")
            places = [arguments.get(place) for place in _PLACES] if isinstance(arguments, dict) else [arguments]
            echoes = _MEMORY_TOOL.search(name) or _MEMORY_READ.search(" ".join(map(str, places)))
            keep_recent(self._recent, call_id, [name, bool(echoes)])

    def result_of(self, call_id: object, name: object = None) -> tuple[str | None, bool]:
        """The tool's name, and whether its result only repeats what is in memory."""
        called, echoes = self._recent.get(str(call_id), (name, False))
        return (str(called) if called else None), echoes or bool(_MEMORY_TOOL.search(str(name)))
