"""Briefings and alerts. Each goes once to a file, into the owner's next turn, and through Apprise.

They live in files, because "the database is damaged" is one of them. A key is `subject:occasion`. Of the
notices on one subject only the latest waits to be shown or sent, so a week away brings one briefing.
"""

import re
from datetime import timedelta
from pathlib import Path

from trident.audience import MAIN_AGENT
from trident.files import save_atomic
from trident.home import Home
from trident.ids import make_id
from trident.stages import Report

KEPT_FOR = timedelta(days=90)

_LOCK = "notices"


def notices_folder(home: Home, agent: str) -> Path:
    return home.path / "notices" / home.own_workspace(agent).name


def notify(home: Home, key: str, title: str, body: str, agent: str = MAIN_AGENT) -> Report:
    """Deliver the notice, unless one with this key has been delivered."""
    folder = notices_folder(home, agent)
    label = "-".join(re.findall(r"[a-z0-9]+", key.lower()))[:60]
    report = Report()
    with home.lock(_LOCK):
        if not any(folder.glob(f"*-{make_id(key)}.md")):
            name = f"{home.day_of(home.now())}-{label}-{make_id(key)}.md"
            subject = make_id(key.rpartition(":")[0] or key)
            for queue in ("unread", "unsent") if home.settings.notify.urls else ("unread",):
                save_atomic(folder / queue / subject, name.encode())
            save_atomic(folder / name, f"# {title}\n\n{body}\n".encode())
            report.counts["notices"] += 1
    return report.add(send_unsent(home, agent))


def take_unread(home: Home, agent: str) -> list[str]:
    """The notices that the owner has not been shown, oldest first. They then count as shown."""
    with home.lock(_LOCK):
        waiting = _queued(notices_folder(home, agent), "unread")
        for marker, _ in waiting:
            marker.unlink()
    return [text for _, text in waiting]


def send_unsent(home: Home, agent: str) -> Report:
    """Send each service what it has not taken yet. What fails is tried again on the next heartbeat."""
    report = Report()
    with home.lock("apprise"):
        for marker, text in _queued(notices_folder(home, agent), "unsent"):
            name, *reached = marker.read_text().split()
            title, _, body = text.removeprefix("# ").partition("\n\n")
            sent = push(home, title, body, reached)
            report.problems += [problem for problem in sent.problems if problem not in report.problems]
            with home.lock(_LOCK):
                if marker.read_text().startswith(name):  # unless a later notice has taken its place
                    if sent.problems:
                        save_atomic(marker, " ".join([name, *reached]).encode())
                    else:
                        marker.unlink()
    return report


def push(home: Home, title: str, body: str, reached: list[str] | None = None) -> Report:
    """Send through Apprise. `reached` has the ids of the services to leave out, and gains those that take it."""
    reached, report = [] if reached is None else reached, Report()
    for url in (each.get_secret_value() for each in home.settings.notify.urls):
        if make_id(url) in reached:
            continue
        if problem := _send(url, title, body):
            report.problems.append(problem)
        else:
            reached.append(make_id(url))
    return report


def prune_notices(home: Home, agent: str) -> None:
    oldest = f"{home.day_of(home.now() - KEPT_FOR)}"
    for path in notices_folder(home, agent).glob("*.md"):
        if path.name < oldest:
            path.unlink()


def _queued(folder: Path, queue: str) -> list[tuple[Path, str]]:
    """A marker holds the name of its notice, and then the services that have it."""
    notices = sorted((folder / marker.read_text().split()[0], marker) for marker in (folder / queue).glob("[!.]*"))
    texts = [(marker, notice.read_text(encoding="utf-8").strip()) for notice, marker in notices if notice.exists()]
    # A title alone is what is left of a notice whose memories were forgotten.
    return [(marker, text) for marker, text in texts if "\n" in text]


def _send(url: str, title: str, body: str) -> str | None:
    """Returns what went wrong."""
    import apprise

    service = apprise.Apprise()
    if not service.add(url):
        return "notify.urls holds a URL that Apprise does not know. Correct it in trident.toml."
    if not service.notify(title=title, body=body, body_format=apprise.NotifyFormat.TEXT):
        return "A service in notify.urls did not take a notification. Check its URL and the network."
    return None
