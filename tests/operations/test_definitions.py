import inspect
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.calls import call_tool
from trident import Memory, TridentError
from trident.audience import Caller
from trident.operations.definition import Call
from trident.operations.registry import OPERATIONS, tool_list

IMPORTS = """
import sys
from trident.cli.main import main
try:
    main()
finally:
    print(*{name.partition(".")[0] for name in sys.modules}, file=sys.stderr)
"""


def imported_by(*arguments):
    done = subprocess.run([sys.executable, "-c", IMPORTS, *arguments], capture_output=True, text=True, check=True)
    return set(done.stderr.split())


def test_help_stays_light():
    assert not imported_by("--help") & {"pydantic", "duckdb", "lancedb", "fastapi", "mcp", "numpy", "rich"}


@pytest.mark.parametrize("command", ["search", "recall"])
def test_reading_imports_no_store_or_server(home, transcript, command):
    Memory(home).ingest(transcript("Staging runs on port 8443."))
    assert not imported_by(command, "staging port") & {"duckdb", "prefect", "litellm", "fastapi"}


def test_every_operation_is_a_documented_method():
    for name, operation in OPERATIONS.items():
        method = getattr(Memory, "list" if name == "list_memories" else name)
        assert method.__doc__.startswith(operation.description)
    parameters = inspect.signature(Memory().search).parameters
    assert {"query", "scope", "limit", "agent", "audience"} <= set(parameters)
    assert parameters["limit"].annotation is int


def test_no_tool_takes_a_caller_or_an_owners_argument(home):
    for tool in tool_list():
        assert not set(tool["parameters"]["properties"]) & {"agent", "audience", "confirm", "matching", "session"}
        assert "anyOf" not in json.dumps(tool)
    with pytest.raises(TridentError, match="Unknown argument 'audience'"):
        call_tool(home, "memory_search", {"query": "salary", "audience": "owner"}, audience="group:1")
    with pytest.raises(TridentError, match="Unknown argument 'confirm'"):
        call_tool(home, "memory_forget", {"memoryId": "abcd", "hard": True, "confirm": True})
    with pytest.raises(TridentError, match="Only the owner"):
        OPERATIONS["confirm"].run(Call(home, Caller(), "tool"), {"id": "abcd"})


def test_openclaws_own_arguments_are_in_the_schemas():
    properties = {tool["name"]: tool["parameters"]["properties"] for tool in tool_list()}
    assert {"query", "maxResults", "minScore", "corpus"} <= set(properties["memory_search"])
    assert {"path", "from", "lines", "corpus"} <= set(properties["memory_get"])


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("memory_search", {}, "query: Field required"),
        ("memory_search", {"query": "x", "limit": 0}, "limit"),
        ("memory_search", {"query": "x", "mode": "fuzzy"}, "'hybrid', 'full_text' or 'regex'"),
        ("memory_search", {"query": "x", "kind": "decison"}, "not a kind"),
        ("memory_search", {"query": "x", "since": "03/04/2026"}, "either number could be the month"),
        ("memory_search", {"query": "x", "since": "2026-04-01", "until": "2026-03-01"}, "ends before"),
        ("memory_store", {"text": " \n"}, "empty"),
        ("memory_store", {"text": "x" * 4001}, "at most 4000"),
        ("memory_store", {"text": "half a pair \ud800"}, "text"),
        ("memory_store", {"text": "x", "importance": float("nan")}, "importance"),
        ("memory_forget", {}, "exactly one way"),
        ("memory_expand", {}, "either ids or a query"),
    ],
)
def test_bad_arguments_name_their_cause(home, tool, arguments, message):
    with pytest.raises(TridentError, match=message):
        call_tool(home, tool, arguments)


def test_the_reference_check_notices_a_stale_page(tmp_path):
    script = [sys.executable, Path(__file__).parents[2] / "scripts/write_reference.py", "--docs", tmp_path]
    subprocess.run(script, check=True)
    assert "The budget of what is recalled" in (tmp_path / "configuration.md").read_text()
    assert subprocess.run([*script, "--check"]).returncode == 0
    (tmp_path / "tools.md").write_text("old")
    assert subprocess.run([*script, "--check"]).returncode == 1
