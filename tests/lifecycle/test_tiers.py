import pytest

from tests.support.stored import current_memories, keep
from trident import Memory
from trident.index.update import update_index
from trident.lifecycle import manage
from trident.lifecycle.tiers import decay, record_uses, starting_tier, used_in
from trident.store.database import reading, transaction


def use(home, memory, times=1, **how):
    with transaction(home) as db:
        for _ in range(times):
            record_uses(db, [memory.id], **how)


def test_a_simulated_year_shows_every_tier_change(home, clock):
    project = keep(home, "The Kestrel importer reads CSV", kind="project")
    keep(home, "Mara is allergic to peanuts", kind="fact")
    keep(home, "The VPN drops after an hour", kind="lesson", pinned=True)
    happenings = {
        5: lambda: use(home, project, 3),  # three uses, but on one day
        6: lambda: use(home, project),
        8: lambda: use(home, project, 3),
        20: lambda: use(home, project, 2),
        21: lambda: use(home, project),
        22: lambda: use(home, project, restated=True),
        200: lambda: use(home, project),  # fetched from the archive
    }
    history = {text: [(0, "hot")] for text in current_memories(home)}
    for day in range(1, 366):
        clock.advance(days=1)
        happenings.get(day, lambda: None)()
        decay(home)
        for text, memory in current_memories(home).items():
            if memory.tier != history[text][-1][1]:
                history[text].append((day, memory.tier))

    assert history[project.text] == [
        *[(0, "hot"), (3, "cold"), (6, "warm"), (8, "hot"), (11, "cold"), (21, "warm"), (22, "hot"), (25, "cold")],
        *[(85, "archive"), (200, "warm"), (260, "cold"), (320, "archive")],
    ]
    assert history["Mara is allergic to peanuts"] == [(0, "hot"), (3, "cold")]
    assert history["The VPN drops after an hour"] == [(0, "hot")]


def test_one_late_run_falls_as_far_as_many_and_only_a_deep_search_finds_the_archive(home, clock):
    archived = keep(home, "The Kestrel importer reads CSV", kind="project")
    clock.advance(days=64)
    assert decay(home).counts == {"moved_to_archive": 1}
    update_index(home)
    memory = Memory(home)
    assert memory.search("Kestrel importer") == []
    assert [hit.id for hit in memory.search("Kestrel importer", deep=True)] == [archived.id]
    memory.restore(archived.id)
    assert [hit.tier for hit in memory.search("Kestrel importer")] == ["warm"]


def test_a_deadline_is_archived_only_once_it_is_done(home, clock):
    deadline = keep(home, "The tax return is due in June", kind="deadline")
    clock.advance(days=100)
    decay(home)
    assert current_memories(home)[deadline.text].tier == "cold"
    with transaction(home) as db:
        manage.mark_done(db, deadline)
    decay(home)
    assert current_memories(home)[deadline.text].tier == "archive"


@pytest.mark.parametrize(
    ("toml", "tier"),
    [
        ('[tiers]\nhot_idle_hours = "never"', "hot"),
        ('[tiers.types.factual]\ncold_idle_days = "never"', "cold"),
        ('[tiers.types.episodic]\ncold_idle_days = "never"', "archive"),
        ('[tiers]\nhot_idle_hours = "never"\n[tiers.types.factual]\ncold_idle_days = 1', "hot"),
    ],
)
def test_rules_are_configurable_by_type(configure, clock, toml, tier):
    home = configure(toml)
    memory = keep(home, "The Kestrel importer reads CSV", kind="project")
    clock.advance(days=400)
    decay(home)
    assert current_memories(home)[memory.text].tier == tier


def test_the_starting_tier_follows_the_conversation_and_the_importance(configure):
    home = configure("[conversations.cron]\ncapture = true")
    with reading(home) as db:
        assert [starting_tier(db, kind, 0.5) for kind in ("main", "subagent", "cron")] == ["hot", "warm", "cold"]
        assert starting_tier(db, "main", 0.1) == "warm"
    cron = home.settings.conversations.of("cron")
    assert (cron.capture, cron.inject) == (True, False)


def test_a_reply_uses_a_memory_when_it_holds_words_that_the_prompt_did_not():
    memory = "Staging listens on 8443"
    assert used_in("Use port 8443.", memory, prompt="Where does staging listen?")
    assert not used_in("I can't reach staging.", memory, prompt="Where does staging listen?")
    assert used_in("你对花生过敏，别点这个。", "我对花生过敏")
