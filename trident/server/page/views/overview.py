"""Where the sign-in link lands. It shows only what is cheap to know, and runs no health check."""

from collections import Counter
from datetime import timedelta
from typing import Any, get_args

from starlette.responses import Response

from trident.audience import Caller
from trident.health.results import last_results
from trident.items import Tier
from trident.llm.budget import spend
from trident.markdown.location import agents
from trident.operations.counting import KEPT, METRICS_DAYS
from trident.operations.reading import list_memories
from trident.routines.due import deadlines
from trident.runtime.endpoint import configured_endpoint, lasting_endpoint
from trident.runtime.ledger import ledger
from trident.server.page.charts import Tally, stacked_bars
from trident.server.page.visit import Visit
from trident.signals.classify import backlog
from trident.snapshots.history import latest
from trident.store.database import Database, reading
from trident.store.visibility import visible_memories

LATEST = 10
DEADLINES = 6


def overview(visit: Visit) -> Response:
    home = visit.home
    newest = visit.run(list_memories, limit=LATEST)
    with reading(home) as db:
        stored = _charts(db, visit.agent) | _spending(db) | _waiting(db) | {"agents": agents(db)}
        dues = [due for due in deadlines(db, visit.agent) if due.stage != "expired"]
        [said] = db.rows(
            "SELECT count(*) AS messages, count(DISTINCT conversation) AS conversations FROM messages WHERE agent = ?",
            [visit.agent],
        )
    with ledger(home) as runs:
        sync = runs["sync"]
        failing = {name: run for name, run in runs.items() if run.failures}
    prefect = configured_endpoint(home) or lasting_endpoint(home)
    return visit.page(
        "overview",
        **stored | said,
        newest=newest,
        dues=dues[:DEADLINES],
        due_count=len(dues),
        sync=sync,
        failing=failing,
        snapshot=latest(home),
        doctor=last_results(home),
        prefect_url=prefect and prefect.ui_url,
    )


def _charts(db: Database, agent: str) -> dict[str, Any]:
    visible, values = visible_memories(Caller(agent))
    rows = db.arrow(
        f"SELECT timezone(?, valid_from)::DATE AS day, kind, tier::VARCHAR AS tier, count(*) AS total FROM {KEPT} "
        f"AND {visible} GROUP BY ALL",
        [db.home.settings.timezone, *values],
    ).to_pylist()
    orders = {"kind": list(db.home.settings.kinds), "tier": get_args(Tier)}
    return {"memories": sum(row["total"] for row in rows)} | {
        f"by_{column}": stacked_bars((Tally(row["day"], row[column], row["total"]) for row in rows), order)
        for column, order in orders.items()
    }


def _spending(db: Database) -> dict[str, Any]:
    today = db.home.day_of(db.home.now())
    first = today - timedelta(METRICS_DAYS - 1)
    days = [day for day in spend(db) if day.day >= first]
    cost = sum(day.cost_usd for day in days)
    # A local model costs nothing, so its chart counts tokens.
    tallies = [
        Tally(day.day, "dollars", day.cost_usd) if cost else Tally(day.day, "tokens", day.tokens) for day in days
    ]
    return {
        "spend_days": METRICS_DAYS,
        "cost": cost,
        "tokens": sum(day.tokens for day in days),
        "spend_chart": stacked_bars(tallies, span=(first, today)),
    }


def _waiting(db: Database) -> dict[str, Any]:
    """For every agent, so that nothing waits unseen behind the choice of one."""
    pending, pending_since = backlog(db)
    erasures = Counter(db.column("SELECT agent FROM memory_versions WHERE erase_requested AND valid_until IS NULL"))
    return {"pending": pending, "pending_since": pending_since, "erasures": erasures}
