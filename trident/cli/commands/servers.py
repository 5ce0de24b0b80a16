"""The servers, and their tokens."""

from typing import Annotated

import typer

from trident.audience import MAIN_AGENT, OWNER, Caller
from trident.cli.output import JsonFlag, print_json

app = typer.Typer()
token = typer.Typer(help="Tokens for `trident serve`.", no_args_is_help=True)
app.add_typer(token, name="token")

Agent = Annotated[str, typer.Option(help="The agent whose memory is served.")]
Audience = Annotated[str, typer.Option(help="Who is served: owner, group:<id> or sender:<id>.")]
Name = Annotated[str, typer.Argument(help="The token's name.")]


@app.command()
def serve(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="The default is server.port, and 0 takes a free one.")
    ] = None,
    while_connected: Annotated[
        bool, typer.Option("--while-connected", help="End when the last agent is disconnected.")
    ] = False,
) -> None:
    """Serve the memory page, and the tools over HTTP with OpenAPI and over MCP, on 127.0.0.1."""
    from trident.home import Home
    from trident.server import serving

    serving.serve(Home.open(), port, while_connected=while_connected)


@app.command()
def page(as_json: JsonFlag = False) -> None:
    """Print a link that signs you in to the memory page. It works once."""
    from trident.errors import TridentError
    from trident.home import Home
    from trident.server.address import server_url
    from trident.server.page.sessions import sign_in_link

    home = Home.open()
    if not (url := server_url(home)):
        raise TridentError("The memory server is not running. Start it with `trident serve` or `trident up`.")
    if as_json:
        print_json({"url": sign_in_link(home, url)})
    else:
        print(sign_in_link(home, url))


@app.command()
def mcp(agent: Agent = MAIN_AGENT, audience: Audience = OWNER) -> None:
    """Serve the tools over MCP on standard input and output."""
    from trident.home import Home
    from trident.server.mcp_server import serve_stdio

    serve_stdio(Home.open(), Caller(agent, audience))


@app.command()
def tools(as_json: JsonFlag = False) -> None:
    """List the tools that agents get. With --json, each has its parameters as JSON Schema."""
    from trident.operations.registry import tool_list

    if as_json:
        print_json(tool_list())
    else:
        print("\n".join(f"{tool['name']:22}{tool['description']}" for tool in tool_list()))


@token.command()
def show(as_json: JsonFlag = False) -> None:
    """Print the owner's token, which may do everything."""
    from trident.home import Home
    from trident.server.tokens import owner_token

    _print_secret(owner_token(Home.open()), as_json)


@token.command()
def issue(
    name: Name,
    agent: Agent = MAIN_AGENT,
    audience: Audience = OWNER,
    trusted: Annotated[
        bool, typer.Option("--trusted", help="Bind it to nobody: each request names its agent and audience.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Print a token for the tools, bound to one agent and audience."""
    from trident.home import Home
    from trident.server.tokens import issue_token

    caller = Caller(agent, audience)
    if trusted and caller != Caller():
        raise typer.BadParameter("A trusted token is bound to nobody. Leave out --agent and --audience, or --trusted.")
    _print_secret(issue_token(Home.open(), name, "trusted" if trusted else "bound", caller), as_json)


@token.command("list")
def list_tokens(as_json: JsonFlag = False) -> None:
    """List the tokens, without their secrets."""
    from trident.home import Home
    from trident.server.tokens import load_tokens

    rows = [
        {"name": name, "role": held.role}
        | ({"agent": held.agent, "audience": held.audience} if held.role == "bound" else {})
        for name, held in load_tokens(Home.open()).items()
    ]
    if as_json:
        print_json(rows)
    else:
        print("\n".join("  ".join(row.values()) for row in rows) or "No tokens yet.")


@token.command()
def revoke(name: Name) -> None:
    """End a token at once. The owner's is made anew by `trident token show`."""
    from trident.home import Home
    from trident.server.tokens import revoke_token

    revoke_token(Home.open(), name)


def _print_secret(secret: str, as_json: bool) -> None:
    if as_json:
        print_json({"token": secret})
    else:
        print(secret)
