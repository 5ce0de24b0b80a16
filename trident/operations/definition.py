"""What an operation is. Its function's signature and docstring are its one definition.

`trident --help` imports every definition, so those modules import their logic only when they run.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, Concatenate, Generic, Literal, ParamSpec, TypeVar, Union, get_args, get_origin

from trident.audience import Caller
from trident.errors import TridentError
from trident.stages import Report

if TYPE_CHECKING:
    from trident.home import Home

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Call:
    """One call of an operation. The interface fills it in, and a model's arguments cannot change it."""

    home: "Home"
    caller: Caller
    origin: Literal["owner", "tool"]
    conversation_kind: str = "main"
    render_later: Callable[[], None] | None = None  # a server replies first, and writes the markdown afterwards
    report: Report = field(default_factory=Report)

    @property
    def by_owner(self) -> bool:
        return self.origin == "owner"


@dataclass(frozen=True)
class About:
    """Describes a parameter, inside `Annotated`."""

    help: str
    tool_names: tuple[str, ...] = ()  # its names as a tool's argument, where they differ from its own
    minimum: float | None = None
    maximum: float | None = None
    max_chars: int = 500
    only: Literal["owner", "tool"] | None = None  # who is offered it
    positional: bool = False  # on the command line, though it has a default


@dataclass(frozen=True)
class Parameter:
    name: str
    about: About
    type: type  # of the value, or of each value where `many`
    choices: tuple[str, ...]
    many: bool
    default: Any

    @classmethod
    def read(cls, parameter: inspect.Parameter) -> "Parameter":
        hint, about = get_args(parameter.annotation)
        if get_origin(hint) in (Union, UnionType):
            hint = next(option for option in get_args(hint) if option is not NoneType)
        many = get_origin(hint) not in (None, Literal)
        hint = get_args(hint)[0] if many else hint
        choices = get_args(hint)
        return cls(parameter.name, about, str if choices else hint, choices, many, parameter.default)

    @property
    def required(self) -> bool:
        return self.default is inspect.Parameter.empty

    @property
    def tool_names(self) -> tuple[str, ...]:
        return self.about.tool_names or (self.name,)


@dataclass(frozen=True)
class Operation(Generic[Arguments, Result]):
    function: Callable[Concatenate[Call, Arguments], Result]
    command: str
    tool: str | None  # without a tool's name, only the owner may call it
    writes: bool
    whole_store: bool

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return inspect.cleandoc(self.function.__doc__ or "")

    @cached_property
    def signature(self) -> inspect.Signature:
        signature = inspect.signature(self.function)
        return signature.replace(parameters=list(signature.parameters.values())[1:])

    @cached_property
    def _parameters(self) -> list[Parameter]:
        return [Parameter.read(parameter) for parameter in self.signature.parameters.values()]

    def parameters(self, origin: str) -> list[Parameter]:
        return [parameter for parameter in self._parameters if parameter.about.only in (None, origin)]

    def run(self, call: Call, arguments: Mapping[str, object]) -> Result:
        """Check the arguments, and run. Notices and anything left undone are in `call.report`."""
        from trident.erasure.erase import finish_erasure
        from trident.operations.arguments import checked

        if self.tool is None and not call.by_owner:
            raise TridentError(f"Only the owner can do this, with `trident {self.command}`.")
        if self.whole_store and not call.caller.is_owner:
            raise TridentError(f"Only the owner can use {self.name}, since it covers every agent and audience.")
        call.report.add(finish_erasure(call.home))
        function: Callable[..., Result] = self.function
        result = function(call, **checked(self, call.origin, arguments))
        if self.writes:
            show_in_markdown(call)
        return result


def operation(
    command: str, *, tool: str | None = None, writes: bool = False, whole_store: bool = False
) -> Callable[[Callable[Concatenate[Call, Arguments], Result]], Operation[Arguments, Result]]:
    """`writes`: it changes what the markdown shows. `whole_store`: it takes no agent, and is for the owner alone."""
    return lambda function: Operation(function, command, tool, writes, whole_store)


def show_in_markdown(call: Call, at_once: bool = False) -> None:
    if call.render_later and not at_once:
        call.render_later()
        return
    from trident.markdown.render import render

    try:
        call.report.add(render(call.home))
    except (TridentError, OSError) as error:  # the write itself stands, so it must not look failed
        call.report.problems.append(f"The change is stored, and the next sync writes it to the markdown. {error}")
