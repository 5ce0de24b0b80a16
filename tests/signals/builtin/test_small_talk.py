"""Friendly conversation: its warmth is not worth keeping, and its news is. None of these sentences is trained on."""

import pytest

from trident.signals.builtin import Turn, propose
from trident.signals.builtin.statements import statements_of

SMALL_TALK = [
    ("", "Your devotion to that old lighthouse is truly inspiring, Hester."),
    ("", "I love how much care you take over everything."),
    ("", "Never stop believing in your dreams, my friend!"),
    ("", "I'm so grateful for all your encouragement, it keeps me motivated."),
    ("", "Having good people beside you makes life so much richer."),
    ("", "It was such a moving day and it filled me with hope."),
    ("", "Life isn't about the destination, it's about who walks with you."),
    ("", "Your tea shop is going to be a roaring success."),
    ("", "[shares photo: a photo of a donkey looking over a stone wall]"),
    ("", "[image: a family in paper hats around a table]"),
    ("I flew a glider on Sunday.", "That glider flight sounds amazing, Rufus!"),
    ("My hamster died.", "That must have been awful for you, Minna."),
    ("I made it myself. Do you have any hobbies?", "Wow, Caspar!"),
    ("Who taught you to weave?", "Thanks, Delphine!"),
    ("Sunsets never get old.", "Absolutely, Jorge!"),
]


def kinds(previous, text):
    return [proposal.kind for proposal in propose([Turn("user", text, previous)])[0]]


@pytest.mark.parametrize(("previous", "text"), SMALL_TALK)
def test_keeps_no_small_talk(previous, text):
    assert kinds(previous, text) == []


@pytest.mark.parametrize(
    ("previous", "text", "kind"),
    [
        ("", "I joined a brass band last month and it's such a joy!", "fact"),
        ("", "We took the girls canoeing in the Ardèche, they loved it.", "fact"),
        ("", "We're putting on a puppet show at the hospice next month!", "fact"),
        ("You sound so cheerful.", "I started a book stall a while ago!", "fact"),
        ("", "Oh, I absolutely adore Portuguese custard tarts!", "preference"),
        ("Say hello to your nephew!", "Aw, thanks, but Robin's my niece, not my nephew.", "correction"),
        ("", "Thanks for listening, we've decided to sell the caravan.", "decision"),
        ("", "Your name is Fennel and you're my cheeky companion.", "self"),
    ],
)
def test_keeps_what_matters_in_the_same_tone(previous, text, kind):
    assert kinds(previous, text) == [kind]


def test_keeps_only_the_news_of_a_warm_message():
    news = "I passed my lifeguard exam last week!"
    text = f"Thanks, Odette, your support means the world! {news} [shares photo: a photo of a whistle on a red towel]"
    assert [proposal.text for proposal in propose([Turn("user", text, "I believe in you!")])[0]] == [news]


@pytest.mark.parametrize("text", ["Thanks, Mel!", "Wow, that's great!", "Awesome, Mel!", "Aww, thank you so much"])
def test_a_pleasantry_answers_no_question(text):
    assert [statement.answers for statement in statements_of("user", text, "Have you made any art?")] == [""]


@pytest.mark.parametrize(
    ("question", "text"),
    [("Shall we go with Postgres?", "Sounds great!"), ("Where do you live?", "Nice."), ("Which city?", "Oh, Lisbon")],
)
def test_a_short_answer_keeps_its_question(question, text):
    assert [statement.answers for statement in statements_of("user", text, question)] == [question]
