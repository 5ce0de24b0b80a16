"""Gathers the commands, and turns failures into exit status 2."""

import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from trident.cli import commands
from trident.cli.output import FAILED
from trident.errors import TridentError
from trident.runtime.garbage import collecting_rarely


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"trident {version('trident-memory')}")
        raise typer.Exit


def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def build_app() -> typer.Typer:
    app = typer.Typer(
        name="trident",
        help="Persistent memory for AI agents.\n\nExit status: 0 done, 1 done in part, 2 failed.",
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,  # importing Rich would double the time of --help
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.add_typer(import_module(f"{commands.__name__}.{module.name}").app)
    return app


@collecting_rarely()
def main() -> None:
    try:
        build_app()()
    except (TridentError, OSError) as error:
        print(f"trident: {error}", file=sys.stderr)
        sys.exit(FAILED)
    except Exception:
        import traceback

        traceback.print_exc()
        sys.exit(FAILED)  # Python's own status, 1, means "done in part" here
