"""Streams the JSON values of a file, within stated limits."""

import io
import json
import re
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import zstandard

from trident.errors import TridentError

MIB = 1024 * 1024
MAX_RECORD_BYTES = 32 * MIB
MAX_CONVERSATION_CHARACTERS = 128 * MIB  # one element of a JSON document
MAX_DECOMPRESSED_BYTES = 4096 * MIB
MAX_NESTING = 200
KEPT_OF_OVERSIZED = 65536

_NOT_UTF8 = "The text is not in UTF-8. Save the file as UTF-8."
_NOT_JSON = "The line is not valid JSON."
_RUNS_ON = "More follows the JSON value. Put one object on each line, with no comma, and end lines with LF or CRLF."
_TOO_DEEP = f"The JSON is nested more than {MAX_NESTING} levels deep."
_TOO_LARGE = f"The record is larger than the limit of {MAX_RECORD_BYTES // MIB} MiB."
_ELEMENT_START = re.compile(r"[^\s,\[\]]")
_DECODER = json.JSONDecoder(strict=False)  # unlike orjson, it takes the halved emoji that JavaScript writes


class UnreadableError(TridentError):
    """A whole transcript cannot be read. The others still are."""


class Record(NamedTuple):
    line: int
    raw: bytes | str
    value: dict[str, Any] | None
    fault: str = ""  # why there is no value
    resume_at: tuple[int, int] | None = None  # the offset and the line that follow it


def parse_record(line: int, raw: bytes | str, resume_at: tuple[int, int] | None = None) -> Record:
    if len(raw) > MAX_RECORD_BYTES:
        return Record(line, raw[:KEPT_OF_OVERSIZED], None, _TOO_LARGE, resume_at)
    try:
        text = raw if isinstance(raw, str) else raw.decode("utf-8-sig")
        return _checked(line, text, _DECODER.decode(text), resume_at)
    except UnicodeDecodeError:
        fault = _NOT_UTF8
    except RecursionError:
        fault = _TOO_DEEP
    except ValueError as error:
        fault = _RUNS_ON if str(error).startswith("Extra data") else _NOT_JSON
        if '{\0"\0' in text:  # what Windows PowerShell's >> appends has no byte-order mark
            fault = _NOT_UTF8
    return Record(line, raw, None, fault, resume_at)


def json_lines(stream: IO[bytes], offset: int = 0, line: int = 1, *, growing: bool = False) -> Iterator[Record]:
    """In a `growing` file, a broken last line with no line break is still being written, and is left for later."""
    while raw := stream.readline(MAX_RECORD_BYTES + 1):
        offset += len(raw)
        ended = raw.endswith(b"\n")
        while len(raw) > MAX_RECORD_BYTES and not ended and (rest := stream.readline(MIB)):
            offset += len(rest)
            ended = rest.endswith(b"\n")
        if raw.strip(b" \t\r\n\xef\xbb\xbf"):
            record = parse_record(line, raw, (offset, line + ended))
            if growing and not ended and _is_cut_short(raw, record.fault):
                return
            yield record
        line += ended


def _is_cut_short(raw: bytes, fault: str) -> bool:
    if fault == _NOT_UTF8:  # the cut may fall inside the last character
        return "\ufffd" not in raw.decode(errors="replace")[:-1]
    return fault == _NOT_JSON and b"{" in raw[:16]


def json_elements(stream: IO[bytes]) -> Iterator[Record]:
    """The objects of a JSON list, one at a time, or the document's only object."""
    text = io.TextIOWrapper(stream, encoding="utf-8-sig")
    buffer, start, line = "", 0, 1
    while True:
        begin = element.start() if (element := _ELEMENT_START.search(buffer, start)) else len(buffer)
        line += buffer.count("\n", start, begin)
        start = begin
        try:
            value, end = _DECODER.raw_decode(buffer, start)
        except RecursionError:
            raise UnreadableError(f"Line {line}: {_TOO_DEEP}") from None
        except ValueError:
            more = _read_more(text, len(buffer) - start, line)
            if not more:
                return
            buffer, start = buffer[start:] + more, 0
        else:
            yield _checked(line, buffer[start:end], value, None)
            line += buffer.count("\n", start, end)
            start = end


def _read_more(text: IO[str], unparsed: int, line: int) -> str:
    if unparsed > MAX_CONVERSATION_CHARACTERS:
        raise UnreadableError(f"Line {line}: no complete JSON value within {MAX_CONVERSATION_CHARACTERS // MIB} MiB.")
    try:
        more = text.read(max(MIB, unparsed))  # doubling keeps the repeated parsing linear
    except UnicodeDecodeError:
        raise UnreadableError(_NOT_UTF8) from None
    if unparsed and not more:
        raise UnreadableError(f"The JSON that starts on line {line} is not valid, or is cut short.")
    return more


def decompressed(stream: IO[bytes]) -> IO[bytes]:
    return io.BufferedReader(_Decompressed(stream), MIB)


class _Decompressed(io.RawIOBase):
    def __init__(self, stream: IO[bytes]) -> None:
        self._reader = zstandard.ZstdDecompressor().stream_reader(stream, read_across_frames=True)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        check_decompressed_size(self._reader.tell())
        return self._reader.readinto(buffer)


def check_decompressed_size(size: int) -> None:
    if size > MAX_DECOMPRESSED_BYTES:
        raise UnreadableError(f"It unpacks to more than {MAX_DECOMPRESSED_BYTES // MIB} MiB. Unpack it, and sync that.")


def _checked(line: int, text: str, value: object, resume_at: tuple[int, int] | None) -> Record:
    if not isinstance(value, dict):
        return Record(line, text, None, "The record is not a JSON object.", resume_at)
    if text.count("{") + text.count("[") > MAX_NESTING and _is_too_deep(value):
        return Record(line, text, None, _TOO_DEEP, resume_at)
    return Record(line, text, value, "", resume_at)


def _is_too_deep(value: dict[str, Any]) -> bool:
    level: list[Any] = [value]
    for _ in range(MAX_NESTING):
        children = (child for node in level for child in (node.values() if isinstance(node, dict) else node))
        if not (level := [child for child in children if isinstance(child, dict | list)]):
            return False
    return True
