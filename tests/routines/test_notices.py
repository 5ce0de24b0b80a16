from tests.support.stored import keep
from trident import Memory
from trident.notify import notify, prune_notices, send_unsent, take_unread
from trident.routines.briefing import send_briefing
from trident.routines.reflection import reflect


def test_a_notice_goes_once_to_a_file_the_next_turn_and_apprise(configure, webhook):
    home = configure(f'[notify]\nurls = ["{webhook.url}"]')
    for _ in range(2):
        notify(home, "backup:failed", "Backup failed", "The disk is full.")
    [file] = home.path.glob("notices/main/*.md")
    assert take_unread(home, "main") == [file.read_text().strip()] == ["# Backup failed\n\nThe disk is full."]
    assert take_unread(home, "main") == []
    assert [(sent["title"], sent["message"]) for sent in webhook.received] == [("Backup failed", "The disk is full.")]


def test_a_failed_push_is_reported_and_sent_later(configure, webhook):
    home = configure(f'[notify]\nurls = ["{webhook.url}"]')
    webhook.status = 500
    assert "did not take" in notify(home, "backup:failed", "Backup failed", "The disk is full.").problems[0]
    webhook.status = 200
    assert not send_unsent(home, "main").problems + send_unsent(home, "main").problems
    assert len(webhook.received) == 1


def test_a_service_that_keeps_failing_repeats_nothing_to_the_others(configure, webhook):
    home = configure(f'[notify]\nurls = ["{webhook.url}", "nosuchservice://x"]')
    for subject in ("backup", "briefing"):
        assert notify(home, f"{subject}:today", subject, "News.").problems
    assert send_unsent(home, "main").problems
    assert [sent["title"] for sent in webhook.received] == ["backup", "briefing"]


def test_only_the_latest_on_a_subject_waits_and_old_files_go(home, clock):
    for day in ("Monday", "Tuesday"):
        notify(home, f"briefing:{day}", day, "News.")
    assert take_unread(home, "main") == ["# Tuesday\n\nNews."]
    clock.advance(days=91)
    prune_notices(home, "main")
    assert not list(home.path.glob("notices/main/*.md"))


def test_a_forgotten_memory_leaves_briefings_and_reflections(home):
    secret = keep(home, "I prefer the clinic on Alder Street")
    keep(home, "I prefer window seats")
    send_briefing(home)
    reflect(home)
    Memory(home).forget(secret.id)
    [reflection] = home.workspace("main").glob("memory/reflections/*.md")
    for text in (*take_unread(home, "main"), reflection.read_text()):
        assert "window seats" in text
        assert "Alder" not in text
