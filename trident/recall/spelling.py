"""Corrects a word that nothing stored contains, when one slip of a key explains it."""

from string import ascii_lowercase

from trident.index.embedder import EmbedderUnavailable, local_embedder
from trident.index.table import by_keywords
from trident.index.terms import stems_of, words_of
from trident.recall.chatter import is_chatter
from trident.recall.corpus import Corpus
from trident.recall.pool import Terms

MIN_LETTERS = 5  # among shorter words, one slip too often makes another word
MAX_LETTERS = 20
MAX_WORDS = 4


def corrected(text: str, corpus: Corpus) -> str:
    known = corpus.statistics.terms
    unknown = [
        (start, end, terms[0])
        for start, end, terms in words_of(text)
        if len(terms) == 1 and terms[0] not in known.codes and _could_be_typo(text[start:end])
    ]
    for start, end, stem in reversed(unknown[:MAX_WORDS]):
        options = _respellings(text[start:end])
        if corpus.whole is None:  # the sample lacks most rare words
            known = Terms(by_keywords(corpus.table, {stem, *options}, corpus.where, ["terms"], 20)["terms"])
        if stem not in known.codes and (found := options.keys() & known.codes.keys()):
            text = text[:start] + options[max(sorted(found), key=known.rows_with)] + text[end:]
    return text


def _could_be_typo(word: str) -> bool:
    """A real word is left alone: "timer" is no slip for the word time."""
    if not (MIN_LETTERS <= len(word) <= MAX_LETTERS and word.isascii() and word.isalpha()) or is_chatter(word):
        return False
    try:
        model = local_embedder(download=False)
    except EmbedderUnavailable:
        return True
    return not (model.knows(word) or model.knows(word.removesuffix("s")))


def _respellings(word: str) -> dict[str, str]:
    """Words with a letter dropped, swapped, added or changed, by their stem. The first letter stays."""
    word = word.lower()
    cuts = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    words = [head + tail[1::-1] + tail[2:] for head, tail in cuts]
    words += [head + tail[1:] for head, tail in cuts]
    words += [head + letter + tail[skip:] for skip in (0, 1) for head, tail in cuts for letter in ascii_lowercase]
    return dict(reversed(list(zip(stems_of(words), words, strict=True))))
