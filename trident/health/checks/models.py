"""The embedding model, the language model, and the work that waits for them."""

from datetime import timedelta

from pydantic import BaseModel

from trident.errors import DamagedStoreError, TridentError
from trident.health.checks.definition import NotApplicable, check, when
from trident.home import Home
from trident.index.encoding import Work, embed_batch
from trident.llm.budget import daily_allowance
from trident.llm.calls import most_usage
from trident.llm.client import ask
from trident.llm.endpoint import endpoint_of
from trident.signals import classify
from trident.signals.prompt import verify
from trident.snapshots import repository
from trident.store.database import reading

MAX_WAIT = timedelta(hours=6)

_PROBES = ["The cat sleeps on the sofa.", "A cat is asleep on the couch.", "Invoices are due in thirty days."]
_QUESTION = ('Answer in JSON: {"sum": the sum of these numbers}.', "2, 3")


class Sum(BaseModel):
    sum: int


@check("Check [embedding] in trident.toml, or run `trident sync` while online to download the local model.")
def embedder(home: Home) -> str:
    done = embed_batch(Work(home.settings.embedding, _PROBES))
    if done.failure:
        raise TridentError(done.failure)
    first, alike, unlike = (done.by_text[text].vector.astype(float) for text in _PROBES)
    if not first @ alike > first @ unlike:
        raise TridentError("The embedding model does not tell like sentences from unlike ones.")
    return f"The embedding model works, with {len(first)} dimensions."


@check("Read the file, and run `trident prompt approve` if it is right.", needs="store")
def prompt(home: Home) -> str:
    found = verify(home)
    if not found.ok:
        raise TridentError(f"{found.path} is not the approved prompt, so the model is not asked.")
    return f"The classifier's prompt has the approved hash, {found.sha256[:12]}."


@check("Raise that setting, or wait until tomorrow. The built-in classifier works meanwhile.")
def budget(home: Home) -> str:
    if not home.settings.llm.model:
        raise NotApplicable("No model is set, so the built-in classifier works alone.")
    if not home.database.exists() and repository.exists(home):  # recording the cost would make an empty one
        raise NotApplicable("The store, which holds the costs, is gone.")
    endpoint = endpoint_of(home.settings.llm)
    try:
        with reading(home) as db:
            allowance = daily_allowance(db, endpoint)
    except DamagedStoreError:
        raise NotApplicable("The store, which holds the costs, cannot be read.") from None
    if not allowance.covers(most_usage(endpoint, *_QUESTION)):
        raise TridentError(f"The model cannot be asked: {allowance.name} is used up.")
    return f"There is room in {allowance.name}."


@check("Check the model's server, and `model`, `api_base` and `api_key` under [llm].", needs="budget")
def model(home: Home) -> str:
    ask(home, *_QUESTION, Sum, purpose="health")
    return f"{home.settings.llm.model} answers in the form asked for."


@check("Run `trident sync`, which says what holds them up.", needs="store")
def backlog(home: Home) -> str:
    with reading(home) as db:
        count, oldest = classify.backlog(db)
    if oldest and home.now() - oldest > MAX_WAIT:
        raise TridentError(f"Messages that wait for a classifier: {count:,}, the oldest since {when(home, oldest)}.")
    return f"Messages that wait for a classifier: {count:,}."
