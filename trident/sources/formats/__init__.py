"""One module a transcript format. To add one, subclass `Reader` and list it here."""

from typing import Any

from trident.sources.formats.chatgpt import ChatGptReader
from trident.sources.formats.claude_code import ClaudeCodeReader
from trident.sources.formats.codex import CodexReader
from trident.sources.formats.json_lines import JsonLinesReader
from trident.sources.formats.openclaw import OpenClawReader
from trident.sources.formats.reader import Reader

READERS: dict[str, type[Reader]] = {
    reader.name: reader for reader in (ChatGptReader, CodexReader, ClaudeCodeReader, OpenClawReader, JsonLinesReader)
}


def recognise(record: dict[str, Any]) -> type[Reader] | None:
    return next((reader for reader in READERS.values() if reader.recognises(record)), None)
