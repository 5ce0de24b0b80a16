"""Takes a query to the passages that may answer it, and to all that their ranking is computed from."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from trident.audience import Caller
from trident.home import Home
from trident.index.embedder import EmbedderUnavailable, Encoding
from trident.index.encoding import encode_now, model_name
from trident.index.reading import OpenIndex
from trident.index.terms import terms_of
from trident.recall.candidates import gather
from trident.recall.chatter import without_opening_chatter
from trident.recall.corpus import Corpus, corpus_of
from trident.recall.features import Features, features_of
from trident.recall.intent import Intent, focus, read_intent
from trident.recall.matching import Matches, match
from trident.recall.pool import Array, Pool
from trident.recall.query import Query, row_filter, visible_to
from trident.recall.spelling import corrected

# What passages were compared by: the local model, another model's vectors, or keywords alone.
Profile = Literal["tokens", "vectors", "keywords"]

KEYWORDS_ONLY = "This search used keywords only."


@dataclass(frozen=True)
class Evidence:
    pool: Pool
    intent: Intent
    matches: Matches
    features: Features
    profile: Profile
    corpus: Corpus

    @property
    def eligible(self) -> Array:
        """A passage that was compared by keywords alone must hold one. So must an "okay" that answers nothing."""
        holds_keyword = self.matches.bm25 > 0
        if self.matches.cosine is None:
            return holds_keyword
        return np.asarray(holds_keyword | (self.pool.has_vector & (self.pool.was_asked | ~self.pool.is_chatter)))


def find_evidence(home: Home, index: OpenIndex, caller: Caller, query: Query, notices: list[str]) -> Evidence | None:
    corpus = corpus_of(index.table, row_filter(caller, query), visible_to(caller))
    if corpus is None:
        return None
    hybrid = query.mode == "hybrid"
    text = corrected(without_opening_chatter(focus(query.text)), corpus) if hybrid else focus(query.text)
    intent = read_intent(text, corpus.statistics, query.as_of or home.now(), home.zone)
    encoding = _encode(home, index, intent.text, notices) if hybrid else None
    pool = corpus.whole or gather(corpus, intent, encoding.vector if encoding else None, query.limit)
    if pool is None:
        return None
    matches = match(pool, corpus.statistics, intent, encoding)
    features = features_of(pool, intent, matches)
    if context := list(dict.fromkeys(terms_of(focus(query.context)))):
        rarity = np.array([corpus.statistics.rarity(term) for term in context])
        features["context"] = np.sqrt((pool.terms.counts(context) > 0) @ rarity / rarity.sum())
    profile: Profile = "keywords" if encoding is None else "vectors" if home.settings.embedding.model else "tokens"
    return Evidence(pool, intent, matches, features, profile, corpus)


def _encode(home: Home, index: OpenIndex, text: str, notices: list[str]) -> Encoding | None:
    settings = home.settings.embedding
    try:
        if index.state.model == model_name(settings):
            [encoding] = encode_now(settings, [text])
            if len(encoding.vector) == index.state.dimensions:
                return encoding
        notices.append(f"{KEYWORDS_ONLY} The index lacks this embedding model's vectors: `trident sync` adds them.")
    except EmbedderUnavailable as error:
        notices.append(f"{KEYWORDS_ONLY} {error}")
    return None
