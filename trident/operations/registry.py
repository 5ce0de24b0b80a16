"""Every operation. The commands, the Python API, MCP, HTTP and the plugin's tools are made from this list."""

from typing import Any

from trident.operations import reading, writing
from trident.operations.definition import Operation

OPERATIONS: dict[str, Operation[..., Any]] = {
    value.name: value
    for module in (reading, writing)
    for value in vars(module).values()
    if isinstance(value, Operation)
}

TOOLS = {operation.tool: operation for operation in OPERATIONS.values() if operation.tool}


def tool_list() -> list[dict[str, Any]]:
    """The tools as JSON, in the shape that OpenClaw and most model APIs take."""
    from trident.operations.arguments import json_schema

    return [
        {
            "name": name,
            "label": name.replace("_", " ").title(),
            "description": " ".join(operation.description.split()),
            "parameters": json_schema(operation, "tool"),
        }
        for name, operation in TOOLS.items()
    ]
