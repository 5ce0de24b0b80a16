import pytest

from tests.support.model_server import ModelServer
from tests.support.signals import JANUARY, JUNE, learn, memories, reads, texts
from trident import Memory
from trident.index.update import update_index
from trident.routines.merging import merge_near_duplicates
from trident.signals.change.comparison import outdates, says_the_same
from trident.signals.change.wording import Said

LONG = "The runbook says to check the pump and to note the reading. " * 40
DIFFERENT = [
    ("My blood type is {}.", "A+", "A-"),
    ("My blood type is {}.", "O", "O-"),
    ("My balance is {} euros.", "200", "-200"),
    ("The freezer is at {} degrees.", "-18", "18"),
    ("The freezer is at {} degrees.", "−18", "18"),
    ("The rent is {}.", "$900", "£900"),
    ("The rent is {}.", "900 €", "900 £"),
    ("Node version must be {} 20.", ">=", "<="),
    ("Node version must be {} 20.", "==", "!="),
    ("Pin react to {}.", "^18.2", "~18.2"),
    ("Build status: {}", "✅", "❌"),
    ("Build {}", "✅, tests ❌", "❌, tests ✅"),
    ("I write {} at work.", "C", "C++"),
    ("I write {} at work.", "C++", "C#"),
    ("The fee is {}.", "5%", "5"),
    ("The dose is {} mg.", "1.5", "15"),
    ("The dose is {} mg.", ".5", "5"),
    ("The shelf is {} wide.", "6'", '6"'),
    ("The link carries 100 {}.", "Mb", "MB"),
    ("My notes are in {}.", "~/Notes", "~/notes"),
    ("My notes are in {}.", "/srv/notes", "srv/notes"),
    ("The settings are in {}.", ".env", "env"),
    ("The key is called {}.", "userId", "userID"),
    ("The key is called {}.", "_id", "id"),
    ("The service is called {}.", "my-app", "my_app"),
    ("The table is called {}.", "`order`", "`orders`"),
    ("The branch is {}.", '"Main"', '"main"'),
    ("Always pass {} to the tool.", "-v", "-V"),
    ("Always pass {} to the tool.", "--force", "force"),
    ("The wiki is at {}://wiki.example.com.", "http", "https"),
    ("Post alerts to {}.", "#ops", "@ops"),
    ("My manager is {}.", "Michel", "Michele"),
    ("I was born in {}.", "York", "New York"),
    ("The deploy failed because {}.", "the disk was full", "the token expired"),
    ("我的血型是{}。", "A+", "A-"),
    (LONG + "Then {} the valve.", "open", "close"),
]


@pytest.mark.parametrize(("frame", "one", "other"), DIFFERENT, ids=lambda text: text[-30:])
def test_a_sign_or_a_spelling_makes_another_statement(frame, one, other):
    first, second = Said(frame.format(one), "fact"), Said(frame.format(other), "fact")
    assert not says_the_same(first, second)
    assert not says_the_same(second, first)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("My blood type is A+.", "my blood type is A+"),
        ("Node must be >= 20.", "Node must be >=20"),
        ("The fee is 5%.", "The fee is 5 %!"),
        ("The rent is $1,450.", "The user's rent is $1450."),
        ("I work at Birch.", "i work at birch"),
        ("Always use `pnpm`.", "Always use **pnpm**."),
        ("We use Postgres.", "We use PostgreSQL."),
        ("I use pnpm because it is fast.", "I use pnpm."),
    ],
)
def test_the_sentences_own_punctuation_and_capitals_do_not(first, second):
    assert says_the_same(Said(first, "fact"), Said(second, "fact"))


def test_denying_one_sign_leaves_the_other_true():
    assert not outdates(Said("My blood type is A+.", "fact"), Said("My blood type is not A-.", "fact"))


def test_a_negative_value_replaces_as_any_other_does():
    assert outdates(Said("My balance is 200 euros.", "fact"), Said("My balance is -200 euros.", "fact"))


def test_both_writes_are_kept_and_never_merged(home, clock):
    said = ["My blood type is A+.", "My blood type is A-.", "The rent is $900.", "The rent is £900."]
    for text in said:
        clock.advance(minutes=1)
        assert Memory(home).remember(text).text == text
    assert merge_near_duplicates(home, memories(home)) == 0
    assert texts(home) == said


def test_a_model_cannot_call_it_a_repeat(configure, transcript):
    findings = {"A+": "My blood type is A+.", "A-": {"text": "My blood type is A-.", "repeats": "A+"}}
    with ModelServer(reads(findings)) as server:
        home = configure(server.settings())
        learn(home, transcript("My blood type is A+.", start=JANUARY))
        update_index(home)
        learn(home, transcript("My blood type is A-.", name="later", start=JUNE))
    assert texts(home) == ["My blood type is A+.", "My blood type is A-."]
