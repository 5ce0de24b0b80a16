"""Commands that keep Trident running."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from trident.cli.output import JsonFlag, print_json

if TYPE_CHECKING:
    from trident.home import Home
    from trident.runtime.children import Ready
    from trident.runtime.endpoint import Endpoint

app = typer.Typer()
service = typer.Typer(help="Have the system run `trident up` for you.", no_args_is_help=True)
app.add_typer(service, name="service")


@app.command()
def up(
    memory_server: Annotated[bool, typer.Option(help="Also run `trident serve`, which agents talk to.")] = True,
    as_json: JsonFlag = False,
) -> None:
    """Run the schedules, Prefect's UI and the memory server, until Ctrl-C."""
    from trident.home import Home
    from trident.runtime.supervisor import supervise

    home = Home.open()
    print("Starting...", file=sys.stderr)
    target = f"{__name__}:serve_memory" if memory_server else None
    supervise(home, lambda endpoint: _announce(home, endpoint, memory_server, as_json), target)
    print("Stopped.", file=sys.stderr)


@service.command()
def install(as_json: JsonFlag = False) -> None:
    """Write a systemd user unit or a launchd agent, and say how to start it."""
    from trident.home import Home
    from trident.runtime.service import install_service

    installed = install_service(Home.open())
    if as_json:
        print_json(installed)
        return
    print(f"Wrote {installed.path}. Start it with:", *installed.start_with, sep="\n  ")
    if installed.left_out:
        print(f"The service will not see {', '.join(installed.left_out)}. Put these settings in trident.toml.")


def serve_memory(home: "Home", ready: "Ready") -> None:
    """`trident serve`, as a child of `up`. If the home has a server already, this one takes over when that ends."""
    from trident.runtime.locks import patiently
    from trident.server import address, serving

    with patiently(home, address.LOCK, lambda: print("The home's memory server already runs.", file=sys.stderr)):
        serving.serve(home)


def _announce(home: "Home", endpoint: "Endpoint", memory_server: bool, as_json: bool) -> None:
    from trident.runtime.deployments import load_deployments
    from trident.runtime.endpoint import configured_endpoint, login_file
    from trident.server.address import server_url
    from trident.server.page.sessions import sign_in_link

    login = None if configured_endpoint(home) else login_file(home)
    jobs = load_deployments(home).values()
    next_runs = {job.name: time for job in jobs if (time := job.next_run(home, after=home.now()))}
    if as_json:
        print_json({"prefect_url": endpoint.ui_url, "login_file": login, "logs": home.logs, "next_runs": next_runs})
    else:
        rows = {"Prefect": endpoint.ui_url}
        if login:  # a service's output is kept in a journal
            rows["Password"] = endpoint.auth if sys.stdout.isatty() else f"the line in {login}"
        if memory_server:
            rows["Memory server"] = server_url(home) or "not up yet; see memory-server.log"
            url = server_url(home) if sys.stdout.isatty() else None
            rows["Memory page"] = sign_in_link(home, url) if url else "`trident page` prints a link that signs you in"
        rows["Logs"] = str(home.logs)
        print("Trident is up. Ctrl-C stops it.", *(f"{name:<21}{value}" for name, value in rows.items()), sep="\n  ")
        times = (f"{name:<21}{time:%a %H:%M}" for name, time in sorted(next_runs.items(), key=lambda run: run[1]))
        print(f"Next runs ({home.settings.timezone}):", *times, sep="\n  ")
    sys.stdout.flush()
