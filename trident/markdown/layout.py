"""Which bucket a memory belongs in, and what a bucket is called."""

import re
import unicodedata
from datetime import date, datetime, time
from functools import lru_cache
from pathlib import PurePosixPath

from trident.errors import TridentError
from trident.home import Home
from trident.markdown.files import LEARNINGS_FOLDER, is_memory_file
from trident.settings import Settings
from trident.settings.kinds import FIXED_TOPICS, LOG_KIND, STANDING_FILE

DAILY_FOLDER = "memory/daily"
GENERAL = "general"
FEATURES = "features"  # the topic of a lesson that asks for something missing
TOPIC_CHARS = 48

PROJECT_FOLDER = "memory/projects/"
_PRIORITIES = ("highest", "high", "medium", "low")
_LEARNINGS = {"": "LEARNINGS.md", "mistakes": "ERRORS.md", FEATURES: "FEATURE_REQUESTS.md"}
_HEADINGS = {"self": "Self", "job": "Job search", LOG_KIND: "Log"}
_DAILY = re.compile(rf"{DAILY_FOLDER}/\d{{4}}-\d\d-\d\d(\.\d+)?\.md")
_PAGE = re.compile(r"\.\d+(?=\.md$)")


@lru_cache(4096)
def slug(topic: str) -> str:
    """Letters and digits of any script, so no topic names a path."""
    folded = unicodedata.normalize("NFKC", topic).casefold().replace("++", "pp").replace("#", " sharp")
    words = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in folded).split()
    name = "-".join(words)[:TOPIC_CHARS].strip("-") or GENERAL
    return name if is_memory_file(f"memory/{name}.md") else f"{name}-topic"


def own_series(settings: Settings, kind: str, topic: str, learnings: bool) -> list[tuple[str, str]]:
    """A memory's buckets, the daily log and MEMORY.md aside: each with the one that it shares while it is small."""
    name = slug(topic)
    fixed = FIXED_TOPICS.get(kind)
    templates = settings.kinds[kind].buckets if kind in settings.kinds else ()
    places = []
    for template in templates:
        project = template.startswith(PROJECT_FOLDER)
        if template == STANDING_FILE or (project and name == GENERAL and STANDING_FILE in templates):
            continue
        path = _checked(kind, template, name if not fixed or name in fixed else fixed[0])
        places.append((path, path if fixed or project else _checked(kind, template, GENERAL)))
    if learnings and kind == "lesson":
        path = f"{LEARNINGS_FOLDER}/{_LEARNINGS.get(name, _LEARNINGS[''])}"
        places.append((path, path))
    return places


def daily_series(day: object) -> str:
    return f"{DAILY_FOLDER}/{day}.md"


def is_daily(path: str) -> bool:
    return bool(_DAILY.fullmatch(path))


def day_start(home: Home, path: str) -> datetime | None:
    """When the day of a daily log began."""
    return datetime.combine(day_of(path), time(), home.zone) if is_daily(path) else None


def day_of(daily_path: str) -> date:
    return date.fromisoformat(PurePosixPath(series_of(daily_path)).stem)


def is_paged(series: str) -> bool:
    """Heartbeat files hold only what is open, and are read whole."""
    return not series.startswith("memory/heartbeat/")


def page_path(series: str, page: int) -> str:
    return f"{series.removesuffix('.md')}.{page + 1}.md" if page else series


def series_of(path: str) -> str:
    return _PAGE.sub("", path)


def rank_of(settings: Settings, kind: str) -> int:
    return _PRIORITIES.index(settings.kinds[kind].priority) if kind in settings.kinds else len(_PRIORITIES)


def standing_kinds(settings: Settings) -> list[str]:
    return [name for name, kind in settings.kinds.items() if STANDING_FILE in kind.buckets]


def title_of(path: str) -> str:
    name = PurePosixPath(series_of(path)).stem
    title = name if is_daily(path) else readable(name.lower())
    return title if path == series_of(path) else f"{title}, continued"


def readable(name: str) -> str:
    words = re.sub("[-_]", " ", name)
    return words[:1].upper() + words[1:]


def kind_heading(kind: str) -> str:
    return _HEADINGS.get(kind) or readable(kind) + ("" if kind.endswith("s") else "s")


def place_of(settings: Settings, path: str, heading: str) -> tuple[str, str]:
    """The kind and topic of a line that somebody added to this bucket, under this heading."""
    series = series_of(path)
    if is_daily(series):
        return LOG_KIND, "" if heading == kind_heading(LOG_KIND) else heading
    if series == STANDING_FILE:
        kinds = standing_kinds(settings)
        usual = "preference" if "preference" in kinds or not kinds else kinds[0]
        return next((kind for kind in kinds if kind_heading(kind).lower() == heading.lower()), usual), ""
    name = PurePosixPath(series).stem
    if series.startswith(f"{LEARNINGS_FOLDER}/"):
        return "lesson", next((topic for topic, file in _LEARNINGS.items() if file == f"{name}.md"), "")
    # A kind that also goes to MEMORY.md comes last: a line in another file is no standing rule.
    for kind in sorted(settings.kinds, key=lambda kind: kind in standing_kinds(settings)):
        for template in settings.kinds[kind].buckets:
            if found := re.fullmatch(re.escape(template).replace(r"\{topic\}", "(?P<topic>[^/]+)", 1), series):
                topic = found.groupdict().get("topic", "")
                pooled = topic == GENERAL and not template.startswith(PROJECT_FOLDER)
                return kind, heading if pooled else topic
    return LOG_KIND, heading


def _checked(kind: str, template: str, name: str) -> str:
    path = template.replace("{topic}", name)
    if not path.endswith(".md") or not is_memory_file(path) or is_daily(path) or "\\" in path:
        raise TridentError(
            f"kinds.{kind}.buckets holds {template!r}. A bucket is MEMORY.md or a .md file under memory/, "
            "outside the daily logs. Correct it in trident.toml."
        )
    return path
