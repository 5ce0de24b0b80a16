"""Write docs/tools.md, docs/commands.md and docs/configuration.md from the definitions in the code.

With --check, nothing is written, and the exit status is 1 if a page is stale.
"""

import argparse
import ast
import inspect
import json
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from typer.main import get_command

from trident.cli.main import build_app
from trident.operations.registry import TOOLS, tool_list
from trident.settings import Settings

DOCS = Path(__file__).parent.parent / "docs"
GENERATED = "<!-- Written by scripts/write_reference.py. Change the code, and run it again. -->"

TOOLS_INTRODUCTION = """\
Agents get these tools over MCP, over HTTP and through the OpenClaw plugin. No tool takes an agent or an audience:
those come from the token or the launch flags. [api.md](api.md) says how to connect, and which rules hold."""

COMMANDS_INTRODUCTION = """\
The exit status is 0 when done, 1 when done in part, and 2 on failure. With `--json`, standard output holds JSON alone.
An id may be shortened to its first four or more characters."""

SETTINGS_INTRODUCTION = """\
Settings come from `trident.toml` in the home, which is `$TRIDENT_HOME` or `~/.trident`. The variables `TRIDENT_<KEY>`
and `TRIDENT_<SECTION>__<KEY>` override it, as in `TRIDENT_SERVER__PORT=7000`. There, a list or table is JSON."""


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = list(rows)
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in [headings, *body]]
    cells.insert(1, ["---"] * len(headings))
    return "\n".join(f"| {' | '.join(row)} |" for row in cells) if body else ""


def code(value: object) -> str:
    return "" if value is None else f"`{json.dumps(to_jsonable_python(value, fallback=str), ensure_ascii=False)}`"


def prose(text: str) -> str:
    """Markdown would take `<id>` for a tag, except in a code span."""
    return "`".join(part if n % 2 else part.replace("<", "&lt;") for n, part in enumerate(text.split("`")))


def tools_page() -> Iterator[str]:
    yield from ("# Tools", TOOLS_INTRODUCTION)
    for tool in tool_list():
        schema = tool["parameters"]
        rows = (
            [
                f"`{name}`",
                type_name(described),
                "required" if name in schema["required"] else code(described.get("default")),
                prose(described["description"]),
            ]
            for name, described in schema["properties"].items()
        )
        yield f"## {tool['name']}"
        yield f"{tool['description']} On the command line: `trident {TOOLS[tool['name']].command}`."
        yield table(["Argument", "Type", "Default", "Meaning"], rows)


def type_name(schema: dict[str, Any]) -> str:
    if "items" in schema:
        return f"list of {type_name(schema['items'])}"
    return ", ".join(f"`{choice}`" for choice in schema["enum"]) if "enum" in schema else str(schema["type"])


def commands_page() -> Iterator[str]:
    yield from ("# Commands", COMMANDS_INTRODUCTION)
    yield from command_sections(get_command(build_app()), "trident")


def command_sections(command: Any, path: str) -> Iterator[str]:
    children = getattr(command, "commands", {})
    if path != "trident" and (not children or command.params):
        rows = (
            [
                f"`{parameter_name(parameter)}`",
                "required" if parameter.required else code(parameter.default or None),
                prose(parameter.help or ""),
            ]
            for parameter in command.params
            if not parameter.hidden
        )
        yield from (f"## {path}", prose(inspect.cleandoc(command.help or "")))
        yield table(["Argument", "Default", "Meaning"], rows)
    for name, child in children.items():
        if not child.hidden:
            yield from command_sections(child, f"{path} {name}")


def parameter_name(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return str(parameter.name.upper()) + ("..." if parameter.nargs == -1 else "")
    value = "" if parameter.is_flag else parameter.metavar or parameter.name.upper()
    return f"{', '.join(parameter.opts + parameter.secondary_opts)} {value}".strip()


def settings_page() -> Iterator[str]:
    yield from ("# Configuration", SETTINGS_INTRODUCTION)
    # From the class's defaults alone, so that this machine's variables and time zone stay out.
    defaults = {
        name: None if name == "timezone" else field.get_default(call_default_factory=True)
        for name, field in Settings.model_fields.items()
    }
    yield from settings_sections(Settings, defaults, ())


def settings_sections(model: type[BaseModel], defaults: dict[str, Any], path: tuple[str, ...]) -> Iterator[str]:
    meanings = field_docstrings(model)
    nested = {name: found for name, field in model.model_fields.items() if (found := section_in(field.annotation))}
    rows = (
        [f"`{name}`", code(defaults.get(name)), prose(meanings.get(name, ""))]
        for name in model.model_fields
        if name not in nested
    )
    yield table(["Key", "Default", "Meaning"], rows)
    for name, section in nested.items():
        if isinstance(defaults.get(name), BaseModel):
            keys, values = (*path, name), dict(defaults[name])
        else:
            named = get_origin(model.model_fields[name].annotation) is dict
            keys = (*path, name, "NAME") if named else (*path, name)
            values = {key: field.default for key, field in section.model_fields.items() if not field.is_required()}
        yield from (f"## [{'.'.join(keys)}]", prose(meanings.get(name, "")))
        yield from settings_sections(section, values, keys)


def section_in(annotation: object) -> type[BaseModel] | None:
    options = (annotation, *get_args(annotation))
    return next((option for option in options if inspect.isclass(option) and issubclass(option, BaseModel)), None)


def field_docstrings(model: type[BaseModel]) -> dict[str, str]:
    docstrings = {}
    for base in reversed([base for base in model.__mro__ if base.__module__.startswith("trident.")]):
        [definition] = ast.parse(textwrap.dedent(inspect.getsource(base))).body
        for pair in pairwise(ast.iter_child_nodes(definition)):
            match pair:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    docstrings[name] = text
    return docstrings


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="Only report the pages that are stale.")
    parser.add_argument("--docs", type=Path, default=DOCS, help="The folder of the pages.")
    options = parser.parse_args()
    stale = []
    for name, page in {"tools": tools_page, "commands": commands_page, "configuration": settings_page}.items():
        path = options.docs / f"{name}.md"
        text = "\n\n".join(filter(None, [GENERATED, *page()])) + "\n"
        if not options.check:
            path.write_text(text, encoding="utf-8")
        elif not path.exists() or path.read_text(encoding="utf-8") != text:
            stale.append(path)
            print(f"{path} is stale. Run scripts/write_reference.py.", file=sys.stderr)
    return 1 if stale else 0


if __name__ == "__main__":
    sys.exit(main())
