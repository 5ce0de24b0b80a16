"""Works out in SQL what each bucket should hold, so that only the files that differ are loaded and written."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

import pyarrow as pa

from trident.audience import OWNER
from trident.markdown import layout
from trident.settings.kinds import STANDING_FILE
from trident.store.database import Database, Row
from trident.store.memories import CURRENT

SHORTEST_LINE_CHARS = 50
LINE_OVERHEAD_BYTES = 120  # an entry's label and comment

_WISH = r"(?i)feature request|\bwish(es|ed)? (it|there|we|i|you)\b|would be (nice|great|useful|handy) (if|to)"
_OWNERS = f"""
    SELECT id, kind, valid_from, ingested_at, strlen(text) AS bytes, pinned, status,
        CASE WHEN kind = 'lesson' AND regexp_matches(text, '{_WISH}') THEN '{layout.FEATURES}' ELSE topic END AS topic,
        {CURRENT} AND done_at IS NULL AND tier != 'archive'
            AND (confident OR pinned) AS open,
        origin IN ('owner', 'note') OR confirmed AS trusted,
        hash(id, valid_until, done_at, pinned, confirmed, confident) AS state
    FROM memory_versions WHERE agent = $agent AND audience = '{OWNER}'
"""
_SOURCES = "(SELECT memory_id AS id, count(*) AS sources FROM evidence WHERE NOT echo GROUP BY 1)"
_DAY = "(valid_from AT TIME ZONE $zone)::DATE"
_ROUTES = pa.schema(dict.fromkeys(("kind", "topic", "series"), pa.string()) | {"paged": pa.bool_()})


@dataclass(frozen=True, slots=True)
class Page:
    """One file of a series."""

    path: str
    series: str
    plan: str = ""  # differs whenever the entries would
    listed_ids: str = ""

    @property
    def memory_ids(self) -> list[str]:
        return self.listed_ids.split()


def plan_pages(
    db: Database, agent: str, learnings: bool, changed_ids: Collection[str] | None, also: Collection[str]
) -> tuple[set[str], list[Page]]:
    """The series that these memories touch (all, for None) or that `also` names, and the pages that those have."""
    settings = db.home.settings
    changed = db.rows(
        f"SELECT DISTINCT kind, topic, {_DAY} AS day FROM ({_OWNERS}) "
        "WHERE $ids::VARCHAR[] IS NULL OR id IN (SELECT unnest($ids::VARCHAR[]))",
        {"agent": agent, "zone": settings.timezone, "ids": None if changed_ids is None else list(changed_ids)},
    )
    series = {*also, *(layout.daily_series(row["day"]) for row in changed), *([STANDING_FILE] if changed else [])}
    for kind, topic in {(row["kind"], row["topic"]) for row in changed}:
        series.update(*layout.own_series(settings, kind, topic, learnings))
    days = [layout.day_of(name) for name in series if layout.is_daily(name)]
    pages = _daily_pages(db, agent, days) if days else []
    if any(name != STANDING_FILE and not layout.is_daily(name) for name in series):
        routes = [route for route in _routes(db, agent, learnings) if route["series"] in series]
        pages += _topic_pages(db, agent, routes) if routes else []
    if STANDING_FILE in series:
        pages += _standing_page(db, agent)
    return series, pages


def _routes(db: Database, agent: str, learnings: bool) -> list[Row]:
    settings = db.home.settings
    sizes: Counter[str] = Counter()
    places = defaultdict(list)
    for row in db.rows(f"SELECT kind, topic, count_if(open) AS size FROM ({_OWNERS}) GROUP BY ALL", {"agent": agent}):
        for own, shared in layout.own_series(settings, row["kind"], row["topic"], learnings):
            sizes[own] += row["size"]
            places[own, shared].append(row)
    return [
        {"kind": row["kind"], "topic": row["topic"], "series": series, "paged": layout.is_paged(series)}
        for (own, shared), rows in places.items()
        for series in [own if sizes[own] >= settings.markdown.entries_for_own_file else shared]
        for row in rows
    ]


def _topic_pages(db: Database, agent: str, routes: list[Row]) -> list[Page]:
    with db.registered("routes", pa.Table.from_pylist(routes, _ROUTES)):
        placed = f"SELECT *, open AS shown FROM ({_OWNERS}) JOIN (SELECT DISTINCT * FROM routes) USING (kind, topic)"
        return _paged(db, placed, {"agent": agent})


def _daily_pages(db: Database, agent: str, days: list[date]) -> list[Page]:
    placed = f"""
        SELECT *, '{layout.DAILY_FOLDER}/' || {_DAY} || '.md' AS series, true AS paged, status = 'active' AS shown
        FROM ({_OWNERS}) WHERE valid_from BETWEEN $first AND $last AND {_DAY} IN (SELECT unnest($days))
    """
    # Wider than any zone's day. The bounds only let DuckDB skip the other rows.
    first, last = (datetime.combine(day, time(), UTC) for day in (min(days), max(days)))
    bounds = {"first": first - timedelta(days=1), "last": last + timedelta(days=2)}
    return _paged(db, placed, {"agent": agent, "zone": db.home.settings.timezone, "days": days, **bounds})


def _paged(db: Database, placed: str, parameters: dict[str, object]) -> list[Page]:
    """Entries that are no longer shown keep their room, so that forgetting one does not move all later ones."""
    settings = db.home.settings.markdown
    limit = max(int(settings.file_limit_mb * 1e6), 1)
    rows = db.rows(
        f"""
        SELECT series, page, (sum(hash(state, sources)) FILTER (shown))::VARCHAR AS plan,
            string_agg(id, ' ') FILTER (shown) AS ids
        FROM (
            SELECT *,
                if(paged, (sum(room) OVER (PARTITION BY series ORDER BY valid_from, id) - room) // $page, 0) AS page
            FROM (SELECT *, least(greatest((bytes + {LINE_OVERHEAD_BYTES})::BIGINT * $entries, $limit), $page) AS room
                  FROM ({placed}))
        ) LEFT JOIN {_SOURCES} USING (id)
        GROUP BY series, page HAVING bool_or(shown) ORDER BY series, page
        """,
        parameters | {"limit": limit, "entries": settings.entries_per_file, "page": limit * settings.entries_per_file},
    )
    return [Page(layout.page_path(row["series"], row["page"]), row["series"], row["plan"], row["ids"]) for row in rows]


def _standing_page(db: Database, agent: str) -> list[Page]:
    """The candidates for MEMORY.md, best first. How many fit depends on the file."""
    settings = db.home.settings
    kinds = list(settings.kinds)
    rows = db.rows(
        f"""
        SELECT id, hash(state, sources) AS state FROM ({_OWNERS}) LEFT JOIN {_SOURCES} USING (id)
        WHERE open AND trusted AND (pinned OR list_contains($standing::VARCHAR[], kind))
        ORDER BY pinned DESC, $ranks[list_position($kinds, kind)], valid_from DESC, id LIMIT $most
        """,
        {
            "agent": agent,
            "standing": layout.standing_kinds(settings),
            "kinds": kinds,
            "ranks": [layout.rank_of(settings, kind) for kind in kinds],
            "most": settings.markdown.memory_block_chars // SHORTEST_LINE_CHARS,
        },
    )
    plan = str(sum(row["state"] for row in rows))
    return [Page(STANDING_FILE, STANDING_FILE, plan, " ".join(row["id"] for row in rows))] if rows else []
