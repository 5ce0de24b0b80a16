"""The kinds of memory, and where each goes. Users add their own under [kinds.NAME]."""

from typing import Literal

from trident.settings.section import Section

Priority = Literal["highest", "high", "medium", "low"]
MemoryType = Literal["factual", "project", "episodic", "procedural"]

STANDING_FILE = "MEMORY.md"
LOG_KIND = "log"  # a write-ahead entry: it goes to the daily log alone, and no classifier yields it
ASSISTANT_KINDS = ("self", "lesson", "project", "subagent")  # all that the assistant's own turns may yield
PROJECT_KINDS = ("project", "decision")  # their topic is a project's name


class Kind(Section):
    description: str = ""
    """What belongs to this kind, as told to the model."""
    priority: Priority = "medium"
    """Its place when a file or a prompt is full."""
    buckets: tuple[str, ...] = ()
    """Files in the workspace, besides the daily log. `{topic}` stands for the project or topic."""
    memory_type: MemoryType = "factual"
    """Sets its half-life and its tier rules."""


def _kind(priority: Priority, memory_type: MemoryType, description: str, *buckets: str) -> Kind:
    return Kind.model_construct(description=description, priority=priority, buckets=buckets, memory_type=memory_type)


_PROJECT_FILE = "memory/projects/{topic}.md"

BUILT_IN_KINDS = {
    "correction": _kind("highest", "factual", "puts right a fact or habit that was wrong", STANDING_FILE),
    "decision": _kind("high", "project", "a choice that was made and holds", STANDING_FILE, _PROJECT_FILE),
    "preference": _kind("high", "factual", "a lasting like, dislike or standing rule", STANDING_FILE),
    "self": _kind("high", "factual", "the agent's identity, beliefs or growth", "memory/self/{topic}.md"),
    "job": _kind("high", "episodic", "an application, lead or interview", "memory/heartbeat/job-search.md"),
    "trade": _kind("high", "episodic", "a position or a trade", "memory/heartbeat/trading/{topic}.md"),
    "deadline": _kind("medium", "episodic", "something due on a date", "memory/heartbeat/time-sensitive.md"),
    "subagent": _kind("medium", "episodic", "a subagent's task or result", "memory/heartbeat/subagent-status.md"),
    "project": _kind("medium", "project", "a project's state, milestone or set-up", _PROJECT_FILE),
    "lesson": _kind("medium", "procedural", "what worked or failed, and why", "memory/lessons/{topic}.md"),
    "fact": _kind("low", "factual", "a lasting fact about a person or thing", "memory/semantic/{topic}.md"),
    LOG_KIND: _kind("low", "episodic", "an entry in the daily log"),
}

# Kinds whose files are fixed. The first is where a memory with any other topic goes.
FIXED_TOPICS = {
    "self": ("identity", "beliefs", "growth"),
    "lesson": ("workflows", "tools", "mistakes"),
    "trade": ("trades", "portfolio"),
}
