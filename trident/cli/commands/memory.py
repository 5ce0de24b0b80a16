"""A command for each operation."""

import inspect
import re
import sys
from collections.abc import Callable
from typing import Any

import typer

from trident.audience import MAIN_AGENT, OWNER, Caller
from trident.cli.output import PARTLY_DONE, JsonFlag, print_json
from trident.operations.definition import Call, Operation, Parameter
from trident.operations.registry import OPERATIONS

app = typer.Typer()
context = typer.Typer(help="Steer recall towards what is being worked on.", no_args_is_help=True)
app.add_typer(context, name="context")

_WHO = {
    "agent": typer.Option(MAIN_AGENT, help="The agent whose memory this is."),
    "audience": typer.Option(OWNER, help="Who is asking: owner, group:<id> or sender:<id>."),
}


def _command(operation: Operation[..., Any]) -> Callable[..., None]:
    def run(as_json: JsonFlag, agent: str = MAIN_AGENT, audience: str = OWNER, **arguments: object) -> None:
        from trident.home import Home
        from trident.operations.wording import for_terminal

        call = Call(Home.open(), Caller(agent, audience), "owner")
        result = operation.run(call, arguments)
        if as_json:
            print_json(result)
        elif text := for_terminal(call.home, result):
            print(text)
        for line in call.report.notices + call.report.problems:
            print(line, file=sys.stderr)
        if call.report.problems:
            raise typer.Exit(PARTLY_DONE)

    options = [_option(parameter) for parameter in operation.parameters("owner")]
    if not operation.whole_store:
        options += [_keyword(name, str, option) for name, option in _WHO.items()]
    vars(run)["__signature__"] = inspect.Signature([*options, _keyword("as_json", JsonFlag, False)])
    return run


def _option(parameter: Parameter) -> inspect.Parameter:
    value_type: Any = parameter.type
    hint = list[value_type] if parameter.many else value_type
    default = ... if parameter.required else None if parameter.default in ((), "") else parameter.default
    described = parameter.about.help + (" Repeat it for several." if parameter.many else "")
    if parameter.required or parameter.about.positional:
        return _keyword(parameter.name, hint, typer.Argument(default, help=parameter.about.help))
    names = (re.sub("_|(?=[A-Z])", "-", name).lower() for name in (parameter.name, *parameter.tool_names))
    flags = [f"--{name}" for name in dict.fromkeys(names)]
    choices = "|".join(parameter.choices) or None
    return _keyword(parameter.name, hint, typer.Option(default, *flags, help=described, metavar=choices))


def _keyword(name: str, hint: object, default: object) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, annotation=hint, default=default)


for _operation in OPERATIONS.values():
    _group, _, _name = _operation.command.rpartition(" ")
    (context if _group else app).command(_name, help=_operation.description)(_command(_operation))
