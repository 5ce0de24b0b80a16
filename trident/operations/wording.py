"""Puts an operation's result into words, for a model or for the terminal."""

import shutil
import sys
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from trident.home import Home
from trident.operations.results import Branch, Context, Entry, Excerpt, Explanation, Forgetting, Recalled
from trident.recall.block import AS_DATA, SHORT_ID_CHARS, item_line, label, one_line, printable, wrap

if TYPE_CHECKING:
    from trident.entities.graph import Graph, Mention

NOTHING = "Nothing found."
TABLE_TEXT_CHARS = 600


def for_model(home: Home, result: object, notices: Sequence[str] = ()) -> str:
    if isinstance(result, Recalled):
        nothing = "Nothing was recalled." if notices else "Nothing relevant is stored."
        return "\n".join([result.text or nothing, *notices])
    lines = list(_lines(home, result))
    return wrap("result", [AS_DATA, *lines, *(notice for notice in notices if notice not in lines)])


def for_terminal(home: Home, result: object) -> str:
    if isinstance(result, Recalled):
        return "\n".join(filter(None, [result.standing, result.text]))
    if isinstance(result, list) and result and isinstance(result[0], Entry):
        return "\n".join(_table(home, result))
    if isinstance(result, Forgetting) and result.plan:
        return printable(result.plan["description"]) + (f"\n{result.outcome}" if result.changed else "")
    if isinstance(result, Forgetting) and result.candidates:  # the outcome goes to standard error
        return "\n".join(_table(home, result.candidates))
    return "\n".join(_lines(home, result))


def _lines(home: Home, result: Any) -> Iterator[str]:
    match result:
        case []:
            yield NOTHING
        case list():
            for part in result:
                yield from _lines(home, part)
        case Entry():
            yield item_line(home, result, result.text)
        case Branch():
            yield from _branch(home, result)
        case Excerpt():
            yield from _excerpt(home, result)
        case Explanation():
            yield from _explanation(home, result)
        case Forgetting():
            yield result.outcome
            for shown in filter(None, [result.memory, *result.candidates]):
                yield from _lines(home, shown)
        case Context():
            until = _value(home, result.expires_at)
            yield f"Recall is steered until {until}: {one_line(result.text)}" if result.text else "No context is set."
        case dict():
            yield from _fields(home, result)
        case _:
            yield from _graph(home, result)


def _branch(home: Home, branch: Branch) -> Iterator[str]:
    yield from _lines(home, branch.entry)
    yield from (f"  {line}" for child in branch.children for line in _branch(home, child))
    if branch.unopened:
        yield f"  [{branch.unopened} more are below it.]"


def _graph(home: Home, graph: "Graph") -> Iterator[str]:
    for node in graph.entities:
        yield one_line(f"{node.name} ({', '.join([node.type, *(f'also {alias}' for alias in node.aliases)])})")
    for relation in graph.relations:
        yield _mention(home, relation, f"{relation.subject} {relation.predicate.replace('_', ' ')} {relation.object}")
    for mention in graph.mentions:
        yield _mention(home, mention, mention.text)
    if not graph.entities and not graph.mentions:
        yield NOTHING


def _mention(home: Home, mention: "Mention", text: str) -> str:
    parts = [
        str(home.day_of(mention.since)),
        f"outdated since {home.day_of(mention.until)}" if mention.until else "",
        "" if mention.trusted else "untrusted",
        mention.memory_id[:SHORT_ID_CHARS],
    ]
    sources = f" (from {', '.join(mention.sources[:3])})" if mention.sources else ""
    return f"- [{', '.join(filter(None, parts))}] {one_line(text + sources)}"


def _excerpt(home: Home, excerpt: Excerpt) -> Iterator[str]:
    yield f"[{label(home, excerpt.entry)}]" if excerpt.entry else f"[{one_line(excerpt.path)}]"
    # Indented, so that a line of an untrusted text cannot pass for a label.
    yield textwrap.indent(printable(excerpt.text).rstrip("\n"), "  " if excerpt.entry else "")
    if excerpt.next_line:
        yield f"[There is more from line {excerpt.next_line}.]"


def _explanation(home: Home, explanation: Explanation) -> Iterator[str]:
    subject = explanation.entry
    yield from _lines(home, subject)
    yield from _fields(home, {"tier": subject.tier, "pinned": subject.pinned or None} | explanation.details)
    if explanation.rank:
        yield f"rank: {explanation.rank}, with score {subject.score:.2f} ({_shares(subject)})"
    versions = explanation.versions if len(explanation.versions) > 1 else []
    for heading, entries in {
        "sources": explanation.sources,
        "memories": explanation.memories,
        "versions": versions,
    }.items():
        if entries:
            yield f"{heading}:"
            yield from (f"  {line}" for line in _lines(home, entries))
    yield from _fields(home, {"events": explanation.events})


def _fields(home: Home, fields: Mapping[str, Any]) -> Iterator[str]:
    for name, value in fields.items():
        heading = one_line(name.replace("_", " "))
        if isinstance(value, list | tuple | set | frozenset) and value:
            yield f"{heading}:"
            yield from (f"  - {_value(home, part)}" for part in value)
        elif shown := _value(home, value):
            yield f"{heading}: {shown}"


def _value(home: Home, value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{round(value, 4):g}"
        case datetime():
            return f"{value.astimezone(home.zone):%Y-%m-%d %H:%M}"
        case dict():
            return ", ".join(f"{name} {shown}" for name, part in value.items() if (shown := _value(home, part)))
        case list() | tuple() | set() | frozenset():
            return " ".join(_value(home, part) for part in value)
    return one_line(str(value))


def _shares(entry: Entry) -> str:
    largest_first = sorted(entry.shares.items(), key=lambda share: -abs(share[1]))
    return ", ".join(f"{feature} {share:+.2f}" for feature, share in largest_first if abs(share) >= 0.005)


def _table(home: Home, entries: Sequence[Entry]) -> Iterator[str]:
    """The text comes last, and wraps only on a terminal, so that a pipe gets a line for each entry."""
    rows = [["ID", "DATE", "KIND", "TIER", "SCORE"]] + [
        [
            entry.id[:SHORT_ID_CHARS],
            str(home.day_of(entry.time)),
            "summary" if entry.type == "summary" else entry.kind,
            "pinned" if entry.pinned else entry.tier,
            f"{entry.score:.2f}",
        ]
        for entry in entries
    ]
    widths = [max(map(len, column)) + 2 for column in zip(*rows, strict=True)]
    heading, *starts = ("".join(map(str.ljust, row, widths)) for row in rows)
    margin = " " * sum(widths)
    room = max(30, shutil.get_terminal_size().columns - len(margin)) if sys.stdout.isatty() else None
    yield f"{heading}TEXT"
    for start, entry in zip(starts, entries, strict=True):
        texts = [_table_text(entry), *filter(None, [_shares(entry)])]
        yield start + f"\n{margin}".join(
            line for text in texts for line in (textwrap.wrap(text, room) if room else [text])
        )


def _table_text(entry: Entry) -> str:
    flags = {"untrusted": not entry.trusted, "outdated": entry.outdated_at, entry.state: entry.state != "current"}
    marks = "".join(f"({name}) " for name, applies in flags.items() if applies)
    speaker = f"{entry.speaker}: " if entry.speaker and entry.speaker != entry.kind else ""
    text = entry.passage or entry.text
    return marks + one_line(speaker + text[:TABLE_TEXT_CHARS]) + (" […]" if len(text) > TABLE_TEXT_CHARS else "")
