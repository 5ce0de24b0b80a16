"""Reads a request's body as JSON, whatever its content type says."""

import json
from dataclasses import is_dataclass
from functools import cache
from types import NoneType
from typing import Any, get_args, get_type_hints

from trident.errors import TridentError
from trident.sources.identity import storable


def json_object(body: bytes) -> dict[str, Any]:
    try:
        value = _whole_characters(json.loads(body or b"{}"))
    except RecursionError:
        raise TridentError("The body is nested too deeply.") from None
    except ValueError as error:
        raise TridentError(f"The body is not JSON: {error}.") from None
    if not isinstance(value, dict):
        raise TridentError("The body must be a JSON object of arguments.")
    return value


def known_fields(shape: type, given: dict[str, Any], within: str = "the body") -> dict[str, Any]:
    """For a dataclass. A misspelt field is refused, since a turn that lost its sender would be the owner's.

    As in a tool's arguments, null counts as not given, and a number is taken for text.
    """
    types = _field_types(shape)
    if unknown := [repr(name[:40]) for name in given if name not in types]:
        raise TridentError(f"Unknown field {', '.join(unknown[:5])} in {within}. It takes: {', '.join(types)}.")
    fields = {name: value for name, value in given.items() if value is not None}
    for name, value in fields.items():
        inner = types[name]
        if is_dataclass(inner) and isinstance(inner, type) and isinstance(value, dict):
            fields[name] = known_fields(inner, value, name)
        elif inner is str and type(value) is int:
            fields[name] = str(value)
    return fields


@cache
def _field_types(shape: type) -> dict[str, Any]:
    """Without their `| None`."""
    hints = get_type_hints(shape)
    return {name: get_args(hint)[0] if NoneType in get_args(hint) else hint for name, hint in hints.items()}


def _whole_characters(value: Any) -> Any:
    """JavaScript cuts text in the middle of an emoji."""
    if isinstance(value, dict):
        return {storable(key): _whole_characters(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_whole_characters(each) for each in value]
    return storable(value) if isinstance(value, str) else value
