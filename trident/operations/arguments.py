"""Checks an operation's arguments, and describes them as JSON Schema."""

from collections.abc import Mapping
from datetime import date
from functools import cache
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, create_model

from trident.errors import TridentError
from trident.operations.definition import Operation, Parameter

MAX_VALUES = 1000

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}


def checked(operation: Operation[..., Any], origin: str, arguments: Mapping[str, object]) -> dict[str, Any]:
    """The arguments by their own names. Null and "" count as not given: some models fill in every argument."""
    parameters = operation.parameters(origin)
    own_names = {name: parameter.name for parameter in parameters for name in (parameter.name, *parameter.tool_names)}
    shown = {
        parameter.name: parameter.tool_names[0] if origin == "tool" else parameter.name for parameter in parameters
    }
    if unknown := [repr(name[:40]) for name in arguments if name not in own_names]:
        raise TridentError(
            f"Unknown argument {', '.join(unknown[:5])}. It takes: {', '.join(shown.values()) or 'none'}."
        )
    # Of two names for one argument, an empty one gives way.
    given = sorted(arguments.items(), key=lambda argument: bool(argument[1]))
    optional = {parameter.name for parameter in parameters if _may_be_blank(parameter, origin)}
    given = [(name, value) for name, value in given if not (own_names[name] in optional and _is_blank(value))]
    try:
        values = _model(operation, origin).model_validate(
            {own_names[name]: value for name, value in given if value is not None}
        )
    except ValidationError as error:
        faults = "; ".join(f"{shown[str(fault['loc'][0])]}: {fault['msg']}" for fault in error.errors()[:5])
        raise TridentError(f"Bad argument. {faults}.") from None
    return {name: getattr(values, name) for name in values.model_fields_set}


def json_schema(operation: Operation[..., Any], origin: str) -> dict[str, Any]:
    """Flat, with no unions or references: several model providers refuse those."""
    properties, required = {}, []
    for parameter in operation.parameters(origin):
        name, *other_names = parameter.tool_names if origin == "tool" else (parameter.name,)
        schema = _value_schema(parameter)
        shown_default = {"default": parameter.default} if parameter.default and not parameter.required else {}
        properties[name] = schema | shown_default | {"description": parameter.about.help}
        properties |= {other: schema | {"description": f"Another name for {name}."} for other in other_names}
        if parameter.required and not other_names:
            required.append(name)
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _may_be_blank(parameter: Parameter, origin: str) -> bool:
    """The owner's empty text stays, so that an unset variable in `--matching "$TEXT"` is refused."""
    is_text = parameter.type is str and not (parameter.choices or parameter.many)
    return not parameter.required and (origin == "tool" or not is_text)


def _is_blank(value: object) -> bool:
    return isinstance(value, str) and not value.strip()


def _value_schema(parameter: Parameter) -> dict[str, Any]:
    limits = {
        "enum": list(parameter.choices) or None,
        "minimum": parameter.about.minimum,
        "maximum": parameter.about.maximum,
    }
    schema = {"type": _JSON_TYPES[parameter.type]} | {key: limit for key, limit in limits.items() if limit is not None}
    return {"type": "array", "items": schema} if parameter.many else schema


@cache
def _model(operation: Operation[..., Any], origin: str) -> type[BaseModel]:
    fields: dict[str, Any] = {
        parameter.name: (_hint(parameter), ... if parameter.required else None)
        for parameter in operation.parameters(origin)
    }
    return create_model(operation.name, **fields)


def _hint(parameter: Parameter) -> Any:
    hint: Any
    if parameter.choices:
        hint = Annotated[Literal[parameter.choices], BeforeValidator(_as_choice)]
    elif parameter.type is str:
        hint = Annotated[str, Field(max_length=parameter.about.max_chars), BeforeValidator(_as_text)]
    elif parameter.type is bool:
        hint = bool
    else:
        finite: dict[str, Any] = {"allow_inf_nan": False} if parameter.type is float else {}
        hint = Annotated[parameter.type, Field(ge=parameter.about.minimum, le=parameter.about.maximum, **finite)]
    if parameter.many:
        return Annotated[list[hint], Field(max_length=MAX_VALUES), BeforeValidator(_as_list)]
    return hint


def _as_choice(value: object) -> object:
    return value.strip().lower().replace("-", "_") if isinstance(value, str) else value


def _as_text(value: object) -> object:
    if type(value) in (int, float):
        return str(value)
    return value.isoformat() if isinstance(value, date) else value


def _as_list(value: object) -> object:
    values = [value] if isinstance(value, str | int) else value
    return [each for each in values if not _is_blank(each)] if isinstance(values, list | tuple) else values
