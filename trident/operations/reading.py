"""The operations that find and show things."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Annotated, Any, Literal

from trident.items import Tier
from trident.operations.definition import About, Call, operation
from trident.operations.results import Branch, Entry, Excerpt, Explanation, Recalled

if TYPE_CHECKING:
    from trident.entities.graph import Graph

MAX_QUERY_CHARS = 2_000_000
MAX_LIMIT = 1000

Order = Literal["newest", "oldest", "importance", "uses", "last_used", "kind"]
Tiers = Annotated[Sequence[Tier], About("Only memories in these tiers.")]
Kinds = Annotated[Sequence[str], About("Only these kinds of memory, such as decision, or roles, such as user.")]
Since = Annotated[str | date | None, About("Only from this date or time on.")]
Until = Annotated[str | date | None, About("Only up to this time, or to the end of this date.")]
AsOf = Annotated[str | date | None, About("What was known then, memories that were later replaced included.")]
Deep = Annotated[bool, About("Also look in the archive.", ("includeArchive",))]
WithForgotten = Annotated[bool, About("Also show forgotten memories.", ("includeForgotten",))]
Corpus = Annotated[
    Literal["memory", "sessions", "wiki", "all"] | None,
    About("OpenClaw's name for the scope. Leave it out.", only="tool"),
]
ItemId = Annotated[str, About("An id, or its first characters.", ("id", "memoryId"))]


@operation("search", tool="memory_search")
def search(
    call: Call,
    query: Annotated[str, About("A question, keywords, or a pattern in regex mode.", max_chars=MAX_QUERY_CHARS)],
    *,
    mode: Annotated[
        Literal["hybrid", "full_text", "regex"], About("hybrid matches meaning and words; full_text, words alone.")
    ] = "hybrid",
    scope: Annotated[
        Literal["messages", "memories", "summaries", "all", "both"],
        About("Where to look. Notes count as memories, and both means all."),
    ] = "all",
    limit: Annotated[int, About("The most hits to return.", ("limit", "maxResults"), 1, MAX_LIMIT)] = 10,
    kind: Kinds = (),
    tier: Tiers = (),
    since: Since = None,
    until: Until = None,
    as_of: AsOf = None,
    deep: Deep = False,
    include_forgotten: WithForgotten = False,
    min_score: Annotated[float, About("Leave out hits that score lower. Scores run from 0 to 1.", ("minScore",))] = 0,
    explain: Annotated[bool, About("Show each ranking feature's share of the score.", only="owner")] = False,
    corpus: Corpus = None,
) -> list[Entry]:
    """Search past conversations, memories, notes and summaries.

    Use it before answering about earlier work, decisions, dates, people or preferences.
    """
    from trident.operations import finding

    hits = finding.find(
        call,
        text=query,
        mode=mode,
        scope=finding.scope_of(call, scope, corpus),
        limit=limit,
        kinds=finding.known_kinds(call.home, kind),
        tiers=tuple(tier),
        deep=deep or "archive" in tier,
        include_forgotten=include_forgotten,
        **finding.period(call.home, since, until, as_of),
    )
    return [finding.hit_entry(call, hit, explain) for hit in hits if hit.score >= min_score]


@operation("recall", tool="memory_recall")
def recall(
    call: Call,
    prompt: Annotated[str, About("The prompt or question.", ("query", "prompt"), max_chars=MAX_QUERY_CHARS)],
    *,
    max_tokens: Annotated[
        int | None, About("The block's budget. The default is recall.turn_tokens.", minimum=0, maximum=1_000_000)
    ] = None,
    limit: Annotated[
        int | None, About("The most items. The default is recall.max_items.", minimum=1, maximum=MAX_LIMIT)
    ] = None,
    tier: Tiers = (),
    deep: Deep = False,
    include_forgotten: WithForgotten = False,
    seen: Annotated[
        Sequence[str], About("Texts or ids that the model already has, to leave out.", max_chars=MAX_QUERY_CHARS)
    ] = (),
    standing: Annotated[bool, About("Also give the standing block.", only="owner")] = False,
) -> Recalled:
    """Gather what is relevant to a prompt into one short, dated block.

    The block is empty when nothing is relevant.
    """
    from trident.operations.context import get_context
    from trident.operations.finding import entry
    from trident.recall import pack

    block, standing_ids = "", []
    if standing:
        from trident.recall.standing import standing_block, standing_items

        block = standing_block(call.home, call.caller, seen)
        standing_ids = [item.id for item in standing_items(call.home, call.caller, seen)]
    packed = pack.recall(
        call.home,
        call.caller,
        prompt,
        max_tokens=max_tokens,
        limit=limit,
        tiers=tuple(tier),
        deep=deep or "archive" in tier,
        include_forgotten=include_forgotten,
        seen=[*seen, *standing_ids],
        context=get_context(call.home, call.caller).text,
    )
    call.report.notices += packed.notices
    items = [entry(call, line.item, text=line.text, score=line.score) for line in packed.lines]
    return Recalled(packed.text, items, packed.tokens, block)


@operation("list")
def list_memories(
    call: Call,
    *,
    limit: Annotated[int | None, About("The most to show. The default is all.", minimum=1, maximum=10**9)] = None,
    kind: Annotated[Sequence[str], About("Only these kinds. Entries of the daily log are of kind log.")] = (),
    tier: Tiers = (),
    pinned: Annotated[bool, About("Only pinned memories.")] = False,
    forgotten: Annotated[bool, About("Forgotten memories, in place of current ones.")] = False,
    erase_requested: Annotated[bool, About("Memories that an agent asked to erase.")] = False,
    unconfirmed: Annotated[bool, About("Only what the owner has neither said nor confirmed.")] = False,
    unsure: Annotated[bool, About("Only what the classifier doubted, which only the daily log shows.")] = False,
    sort: Annotated[Order, About("The order.")] = "newest",
    since: Since = None,
    until: Until = None,
    as_of: AsOf = None,
) -> list[Entry]:
    """List current memories."""
    from trident.operations import finding, listing

    selection = listing.Selection(
        kinds=finding.known_kinds(call.home, kind),
        tiers=tuple(tier),
        pinned=pinned,
        forgotten=forgotten,
        erase_requested=erase_requested,
        unconfirmed=unconfirmed,
        unsure=unsure,
        **finding.period(call.home, since, until, as_of),
    )
    return listing.list_entries(call, selection, sort, limit)


@operation("get", tool="memory_get")
def get(
    call: Call,
    id_or_path: Annotated[str, About("An id, or a memory file such as MEMORY.md.", ("id", "path"), max_chars=4096)],
    *,
    from_line: Annotated[int, About("The first line to read.", ("from",), minimum=1)] = 1,
    lines: Annotated[int, About("How many lines to read.", minimum=1)] = 200,
    corpus: Corpus = None,
) -> Excerpt:
    """Read a memory, message, note or summary in full, or lines of a memory file."""
    from trident.operations.fetching import fetch

    return fetch(call, id_or_path.strip(), from_line, lines)


@operation("expand", tool="memory_expand")
def expand(
    call: Call,
    ids: Annotated[
        Sequence[str], About("Ids of summaries, memories or messages.", ("summary_ids",), positional=True)
    ] = (),
    *,
    query: Annotated[str, About("Expand the best matches for this, in place of ids.", max_chars=MAX_QUERY_CHARS)] = "",
    max_depth: Annotated[
        int, About("Levels to walk down, or turns to show on each side of a message.", minimum=1, maximum=100)
    ] = 5,
) -> list[Branch]:
    """Walk from a summary or a memory down to the exact messages, or show the turns around a message."""
    from trident.operations.fetching import expand_entries

    return expand_entries(call, ids, query, max_depth)


@operation("explain", tool="memory_explain")
def explain(
    call: Call,
    id: ItemId,
    *,
    query: Annotated[str, About("Also show how it ranks for this query, and why.", max_chars=MAX_QUERY_CHARS)] = "",
) -> Explanation:
    """Show where a memory or message came from, how it has changed, and why it ranks as it does."""
    from trident.operations.explaining import explain_entry

    return explain_entry(call, id, query)


@operation("graph", tool="memory_graph")
def graph(call: Call, entity: Annotated[str, About("The name of a person, organisation, project or tool.")]) -> "Graph":
    """Show an entity's dated relations with their sources, such as who is responsible for a project."""
    from trident.entities.graph import neighbourhood

    return neighbourhood(call.home, call.caller, entity)


@operation("stats", whole_store=True)
def stats(
    call: Call, *, metrics: Annotated[bool, About("Add use, tier moves, tuning, daily spend and disk space.")] = False
) -> dict[str, Any]:
    """Count what is stored and what is pending, with the model's tokens and cost."""
    from trident.operations.counting import count_store

    return count_store(call.home, metrics)
