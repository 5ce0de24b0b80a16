"""`trident prompt`: the integrity of the classifier's prompt."""

from typing import TYPE_CHECKING

import typer

from trident.cli.output import PARTLY_DONE, JsonFlag, print_json

if TYPE_CHECKING:
    from trident.signals.prompt import PromptCheck

app = typer.Typer()
prompt = typer.Typer(help="Check or approve the prompt that a model classifies with.", no_args_is_help=True)
app.add_typer(prompt, name="prompt")


@prompt.command()
def approve(as_json: JsonFlag = False) -> None:
    """Accept AGENT-PROMPT.md as it is now. If the file is missing, write the default."""
    from trident.home import Home
    from trident.signals import prompt

    _show(prompt.approve(Home.open()), as_json)


@prompt.command()
def verify(as_json: JsonFlag = False) -> None:
    """Check that AGENT-PROMPT.md is the approved one. The exit status is 1 if it is not."""
    from trident.home import Home
    from trident.signals import prompt

    _show(prompt.check_before_use(Home.open()), as_json)


def _show(check: "PromptCheck", as_json: bool) -> None:
    if as_json:
        print_json({"ok": check.ok, "path": check.path, "sha256": check.sha256, "approved": check.approved_sha256})
    else:
        print(f"{check.path} is approved (SHA-256 {check.sha256})." if check.ok else check.problem)
    if not check.ok:
        raise typer.Exit(PARTLY_DONE)
