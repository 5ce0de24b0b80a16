"""trident snapshot: versions and backups of the whole memory."""

from typing import Annotated

import typer

from trident.cli.output import JsonFlag, finish, print_json

app = typer.Typer()
snapshot = typer.Typer(help="Take, compare, restore and back up snapshots.", no_args_is_help=True)
app.add_typer(snapshot, name="snapshot")

REVISION = "An id, a name, a day (2026-03-10) or `latest`."

GitRemote = Annotated[str | None, typer.Option(help="A git URL or folder. Default: snapshots.git_remote.")]
DvcRemote = Annotated[str | None, typer.Option(help="A DVC URL or folder. Default: snapshots.dvc_remote.")]


@snapshot.command()
def create(
    name: Annotated[str | None, typer.Argument(help="A named snapshot is never pruned.")] = None,
    name_option: Annotated[str | None, typer.Option("--name", help="The same, as an option.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Take a snapshot, if anything changed since the last."""
    from trident.erasure.erase import finish_erasure
    from trident.home import Home
    from trident.snapshots.create import create_snapshot

    home = Home.open()
    finish(finish_erasure(home).add(create_snapshot(home, name or name_option)), as_json)


@snapshot.command("list")
def list_(as_json: JsonFlag = False) -> None:
    """List the snapshots, newest first."""
    from trident.home import Home
    from trident.snapshots.history import list_snapshots

    home = Home.open()
    snapshots = list_snapshots(home)
    if as_json:
        print_json(snapshots)
        return
    print(f"{'ID':10}{'TAKEN':16}{'MESSAGES':>11}{'MEMORIES':>10}  NAME" if snapshots else "There is no snapshot yet.")
    for entry in snapshots:
        name = entry.name or ("(before a restore)" if entry.before_restore else "")
        taken = entry.time.astimezone(home.zone)
        print(f"{entry.id:10}{taken:%Y-%m-%d %H:%M}{entry.messages:>11,}{entry.memories:>10,}  {name}".rstrip())


@snapshot.command()
def diff(
    old: Annotated[str | None, typer.Argument(help=f"{REVISION} Default: the latest.")] = None,
    new: Annotated[str | None, typer.Argument(help="Default: the present state.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show the memories that were added, changed and forgotten."""
    from trident.erasure.erase import finish_erasure
    from trident.home import Home
    from trident.snapshots.diff import diff as compare

    home = Home.open()
    finish_erasure(home)
    difference = compare(home, old, new)
    if as_json:
        print_json(difference)
    else:
        print(difference.describe())


@snapshot.command()
def restore(
    revision: Annotated[str | None, typer.Argument(help=f"{REVISION} Default: the latest.")] = None,
    keep_later_writes: Annotated[
        bool,
        typer.Option(
            "--keep-later-writes", help="Keep what was remembered or forgotten since. Always on for a lost database."
        ),
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Go back to a snapshot. The present state is saved first."""
    from trident.home import Home
    from trident.snapshots.restore import restore as go_back

    finish(go_back(Home.open(), revision, keep_later_writes=keep_later_writes), as_json)


@snapshot.command()
def push(git_remote: GitRemote = None, dvc_remote: DvcRemote = None, as_json: JsonFlag = False) -> None:
    """Take a snapshot if anything changed, and copy the new ones to your remotes. Nothing there is replaced."""
    from trident.home import Home
    from trident.snapshots.remotes import push as send

    finish(send(Home.open(), git_remote, dvc_remote), as_json)


@snapshot.command()
def pull(git_remote: GitRemote = None, dvc_remote: DvcRemote = None, as_json: JsonFlag = False) -> None:
    """Fetch snapshots from your remotes. On a new machine, restore the newest."""
    from trident.home import Home
    from trident.snapshots.remotes import pull as fetch

    finish(fetch(Home.open(), git_remote, dvc_remote), as_json)
