import pytest

from tests.support.model_server import ModelServer
from tests.support.signals import learn, memories, reads, reply, texts
from trident.signals.forget_requests import without_requests

REQUESTS = [
    "Please forget that my therapist is Dr Halloway.",
    "Please forget that my therapist is Dr. Halloway.",
    "Forget that I live in Porto.",
    "Forget that I moved to Porto, Portugal.",
    "Forget my salary, please.",
    "Forget my salary. It is 91k a year.",
    "Can you forget that I work at Acme?",
    "hey could you please forget i have diabetes",
    "I want you to forget that I have diabetes.",
    "Delete the memory that I have diabetes.",
    "Remove my home address from your memory.",
    "Don't store what I said about my divorce.",
    "Clear the memory that I have diabetes.",
    "You don't need to remember that I am pregnant.",
    "Erase what I said about my divorce.",
    "Don't remember this: I am interviewing at Vexcorp.",
    "Don't remember this, I am interviewing at Vexcorp.",
    "Do not remember this. I am interviewing at Vexcorp. My salary is 91k.",
    "Don't save this:\n- I am interviewing at Vexcorp",
    "I am interviewing at Vexcorp, but don't remember that.",
    "I am interviewing at Vexcorp but please don't remember it",
    "I am interviewing at Vexcorp. Please don't store this.",
    "I am interviewing at Vexcorp. Forget I said that.",
    "I don't want you to remember that I am pregnant.",
    "Off the record, I am interviewing at Vexcorp.",
    "Vergiss bitte, dass ich in Porto wohne.",
    "Olvida que vivo en Oporto.",
    "请忘记我住在北京。",
    "私が東京に住んでいることは忘れてください。",
]
STATEMENTS = [
    "Don't forget that I'm allergic to nuts.",
    "Please don't forget that I'm allergic to nuts.",
    "Never forget that my wife is called Ana.",
    "Do not ever forget my birthday is on 3 May.",
    "Before I forget, the rent is due on Friday.",
    "The trip money is due Friday, don't let me forget.",
    "I always forget that the bins go out on Monday.",
    "I rush out and forget my keys.",
    "I don't remember names well.",
    "Don't remember where I parked.",
    "You may not remember, but my sister's name is Ana.",
    "You may forget this, so write it down: I am allergic to nuts.",
    "Sorry, don't remember the exact date, but we moved to Lisbon in 2021.",
    "I met Sara in 2019 but don't remember much. She is my manager now.",
    "Vergiss bitte nie, dass ich Vegetarier bin.",
    "Remember that I live in Porto.",
    "Don't store passwords in the repo.",
    "Don't keep this in git.",
    "Never keep sessions in memory.",
    "Remove the memory limit on staging.",
    "Forget-me-nots are my favourite flowers.",
    "Vergiss nicht, dass ich in Porto wohne.",
    "N'oublie pas que j'habite à Porto.",
    "别忘记我对花生过敏。",
]


@pytest.mark.parametrize("text", REQUESTS)
def test_a_request_is_left_out_with_what_it_is_about(text):
    assert not without_requests(text).strip()


@pytest.mark.parametrize("text", STATEMENTS)
def test_a_statement_about_forgetting_is_no_request(text):
    assert without_requests(text) == text


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Forget Redis, we're going with Postgres.", "we're going with Postgres."),
        ("Forget the native app, a mobile site will do.", "a mobile site will do."),
        ("Forget it, I'll use pnpm from now on.", "I'll use pnpm from now on."),
        ("I moved to Lisbon, so forget that I live in Porto.", "I moved to Lisbon"),
        ("Forget the old address, my new address is 12 Elm Street.", "my new address is 12 Elm Street."),
        ("Forget what I said about Tuesday, the meeting is on Friday.", "the meeting is on Friday."),
        ("Forget Redis and use Postgres from now on.", "use Postgres from now on."),
        ("Forget this, we're going with Postgres. It is due in May.", "we're going with Postgres. It is due in May."),
        ("Forget it: we decided to use Kafka.", "we decided to use Kafka."),
        ("Don't save this, just run it. We deploy from Frankfurt.", "We deploy from Frankfurt."),
        ("Forget about the tests. That said, we ship on Friday.", "That said, we ship on Friday."),
        ("Forget my salary. I am allergic to nuts.", "I am allergic to nuts."),
    ],
)
def test_what_is_stated_beside_a_request_stays(text, left):
    assert without_requests(text).strip() == left


def test_the_built_in_classifier_keeps_only_the_statements(home, transcript):
    kept = ["Don't forget that I'm allergic to nuts.", "I prefer short answers."]
    said = [*REQUESTS, kept[0], f"Forget my salary. {kept[1]}"]
    learn(home, *(transcript(text, name=f"chat{n}") for n, text in enumerate(said)))
    assert texts(home) == kept


def test_agreeing_to_an_offer_to_forget_is_no_memory(home, transcript):
    learn(home, transcript(reply("Should I forget that your therapist is Dr Halloway?"), "Yes, always."))
    assert "Halloway" not in str(texts(home))


def test_a_model_cannot_make_a_memory_of_a_request_or_of_the_reply(configure, transcript):
    findings = {
        "I am interviewing at Vexcorp": "The user is interviewing at Vexcorp.",
        "never bring up Vexcorp": {"text": "I will never bring up Vexcorp.", "kind": "self"},
        "allergic to nuts": "The user is allergic to nuts.",
    }
    request = "Don't remember this: I am interviewing at Vexcorp."
    turns = (request, reply("I will never bring up Vexcorp."), STATEMENTS[0])
    with ModelServer(reads(findings)) as server:
        home = configure(server.settings())
        learn(home, transcript(*turns))
    assert texts(home) == ["The user is allergic to nuts."]


def test_a_request_in_a_transcript_forgets_nothing(home, transcript):
    learn(home, transcript("I live in Porto.", "Forget that I live in Porto."))
    assert [(memory.text, memory.uses) for memory in memories(home)] == [("I live in Porto.", 0)]
