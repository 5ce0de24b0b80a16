"""The transcripts, and whether messages still come from them."""

from datetime import timedelta

from trident.errors import TridentError
from trident.health.checks.definition import NotApplicable, check, fail_on, when
from trident.home import Home
from trident.sources import ingest
from trident.sources.discovery import chosen_paths, discover
from trident.store.database import reading

UNREAD_FOR = timedelta(days=1)
QUIET_FOR = timedelta(days=7)
RECENT = timedelta(days=1)


@check("Correct `sources.paths` or OPENCLAW_STATE_DIR, or the file's permissions.")
def sources(home: Home) -> str:
    _require_sources(home)
    found = [discover(home, path) for path in chosen_paths(home, ())]
    fail_on([problem for each in found for problem in each.problems])
    return f"Transcripts found: {sum(len(each.transcripts) for each in found):,}."


@check("Run `trident sync`. `trident up` or `trident connect openclaw` keeps them read.", needs="store")
def capture(home: Home) -> str:
    _require_sources(home)
    with reading(home) as db:
        last = db.value("SELECT max(ingested_at) FROM cursors")
    if last is None:
        raise NotApplicable("No transcript has been read yet.")
    if home.now() - last > UNREAD_FOR and ingest.has_work(home):
        raise TridentError(f"Transcripts have changed, and none has been read since {when(home, last)}.")
    return f"Transcripts were last read at {when(home, last)}."


@check("If you have talked since, the agent keeps its transcripts elsewhere now: set `sources.paths`.", needs="store")
def activity(home: Home) -> str:
    _require_sources(home)
    with reading(home) as db:
        last = db.value("SELECT max(ingested_at) FROM messages")
    if last is None:
        raise NotApplicable("No message has been read yet.")
    if home.now() - last > QUIET_FOR:
        raise TridentError(f"The sources have gone quiet: no message has come since {when(home, last)}.")
    return f"The last message came at {when(home, last)}."


@check("Correct those lines and sync. If the agent's format has changed, upgrade Trident.", needs="store")
def bad_lines(home: Home) -> str:
    with reading(home) as db:
        files = db.rows(
            "SELECT source, count(*) AS lines, min(line) AS first FROM bad_lines WHERE ingested_at > ? "
            "GROUP BY ALL ORDER BY lines DESC, source",
            [home.now() - RECENT],
        )
    fail_on([f"Unreadable lines in {row['source']}: {row['lines']:,}, from line {row['first']}." for row in files])
    return "No line was skipped in the last day."


def _require_sources(home: Home) -> None:
    if not chosen_paths(home, ()):
        raise NotApplicable("There is no OpenClaw state folder, and `sources.paths` is empty.")
