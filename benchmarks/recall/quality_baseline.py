"""The usual hybrid search, to compare with: a weighted sum of BM25 and the cosine of whole messages."""

from collections import Counter

import numpy as np

from trident.home import Home
from trident.index.embedder import local_embedder
from trident.index.terms import terms_of
from trident.items import Item
from trident.recall.pool import Array
from trident.store.database import reading
from trident.store.items import all_ids, load_items

K1, B = 1.2, 0.75
VECTOR_SHARES = [share / 10 for share in range(11)]


class WeightedSum:
    """It has Trident's cleaned text, keyword terms and embedding model."""

    def __init__(self, home: Home) -> None:
        with reading(home) as db:
            self.items = load_items(db, "message", all_ids(db, "message"))
        texts = [f"{item.speaker}: {item.text}" if item.speaker else item.text for item in self.items]
        self.vectors = local_embedder().embed(texts)
        self.counts = [Counter(terms_of(text)) for text in texts]
        lengths = np.array([counts.total() for counts in self.counts])
        self.damping = K1 * (1 - B + B * lengths / lengths.mean())

    def search(self, query: str, limit: int) -> dict[float, list[Item]]:
        """The best messages, for each share that the vectors may have in the sum."""
        bm25 = np.zeros(len(self.items))
        for term in set(terms_of(query)):
            counts = np.array([counts[term] for counts in self.counts])
            holders = np.count_nonzero(counts)
            bm25 += np.log(1 + (len(counts) - holders + 0.5) / (holders + 0.5)) * counts / (counts + self.damping)
        keywords, meaning = _standardised(bm25), _standardised(self.vectors @ local_embedder().embed([query])[0])
        return {
            share: [self.items[at] for at in np.argsort(-share * meaning - (1 - share) * keywords)[:limit]]
            for share in VECTOR_SHARES
        }


def _standardised(scores: Array) -> Array:
    return np.asarray((scores - scores.mean()) / (scores.std() + 1e-9))
