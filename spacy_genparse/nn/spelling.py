"""The probability of an unknown word's spelling, for each kind of unknown word.

This is a character trigram model with Witten-Bell smoothing, one for each kind (plural noun,
number and so on). It backs off to a uniform choice among all of Unicode, so no string has
probability zero. Known words are generated elsewhere, so their mass is taken out of it:

    q(word | kind) = trigrams(word | kind) / (1 - Σ trigrams(known word | kind))
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

_ORDER = 3
_BITS = 21  # of a code point, so that a trigram fits one integer
_ALPHABET = 0x110000 + 1
_BOUNDARY = 0x110000
_SCORING_BATCH = 1 << 14  # characters


def _ngrams(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The trigram that ends at each character and word end, and where each word's begin."""
    lengths = np.array([len(word) + 1 for word in words])
    starts = np.cumsum(lengths) - lengths
    text = "".join(word + "\0" for word in words).encode("utf-32-le", "surrogatepass")
    characters = np.frombuffer(text, dtype=np.uint32).astype(np.int64)
    characters[starts + lengths - 1] = _BOUNDARY
    offsets = np.arange(len(characters)) - np.repeat(starts, lengths)
    keys = characters.copy()
    for back in range(1, _ORDER):
        keys |= np.where(offsets >= back, np.roll(characters, back), _BOUNDARY) << (_BITS * back)
    return keys, starts


def _last(keys: Any, order: int) -> Any:
    return keys & ((1 << (_BITS * order)) - 1)


class _Table(NamedTuple):
    """Rows of counts by sorted key, and a last row of zeros for all other keys."""

    keys: np.ndarray
    counts: np.ndarray

    @classmethod
    def summing(cls, keys: np.ndarray, counts: np.ndarray) -> _Table:
        order = np.argsort(keys, kind="stable")
        unique, starts = np.unique(keys[order], return_index=True)
        sums = np.add.reduceat(counts[order], starts, dtype=np.float64)
        return cls(unique, np.vstack([sums, np.zeros(counts.shape[1])]))

    def look_up(self, keys: np.ndarray) -> np.ndarray:
        rows = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return self.counts[np.where(self.keys[rows] == keys, rows, -1)]


class SpellingModel:
    """Build one with `fit`, or from the `arrays` of another."""

    def __init__(
        self, trigrams: np.ndarray, kinds: np.ndarray, counts: np.ndarray, log_mass: np.ndarray
    ) -> None:
        self.arrays = {"trigrams": trigrams, "kinds": kinds, "counts": counts, "log_mass": log_mass}
        self._log_mass = log_mass
        keys, rows = np.unique(trigrams, return_inverse=True)
        by_kind = np.zeros((len(keys), len(log_mass)))
        by_kind[rows, kinds] = counts
        self._orders = []
        for order in range(1, _ORDER + 1):
            ngrams = _Table.summing(_last(keys, order), by_kind)
            contexts, seen = ngrams.keys >> _BITS, ngrams.counts[:-1]
            self._orders.append(
                (ngrams, _Table.summing(contexts, seen), _Table.summing(contexts, seen > 0))
            )

    @classmethod
    def fit(
        cls, words: Sequence[tuple[str, int]], kind_count: int, known: Iterable[str]
    ) -> SpellingModel:
        """Learn from (word, kind) pairs, and leave no mass for the `known` strings."""
        keys, _ = _ngrams([word for word, _ in words])
        kinds = np.repeat([kind for _, kind in words], [len(word) + 1 for word, _ in words])
        pairs, counts = np.unique(np.stack([keys, kinds]), axis=1, return_counts=True)
        arrays = pairs[0].copy(), pairs[1].astype(np.int16), counts.astype(np.int32)
        known_mass = np.exp(cls(*arrays, np.zeros(kind_count)).log_probs(["", *known])).sum(axis=0)
        return cls(*arrays, np.log1p(-known_mass))

    def log_probs(self, words: Sequence[str]) -> np.ndarray:
        """log q(word | kind): [words, kinds]."""
        if not words:
            return np.zeros((0, len(self._log_mass)))
        keys, starts = _ngrams(words)
        owners = np.repeat(np.arange(len(words)), np.diff(starts, append=len(keys)))
        totals = np.tile(-self._log_mass, (len(words), 1))
        for start in range(0, len(keys), _SCORING_BATCH):
            batch = slice(start, start + _SCORING_BATCH)
            present, firsts = np.unique(owners[batch], return_index=True)
            totals[present] += np.add.reduceat(np.log(self._next_probs(keys[batch])), firsts)
        return totals

    def _next_probs(self, trigrams: np.ndarray) -> np.ndarray:
        probs = np.full((len(trigrams), len(self._log_mass)), 1 / _ALPHABET)
        for order, (ngrams, totals, variety) in enumerate(self._orders, start=1):
            keys = _last(trigrams, order)
            # A context never seen has no counts, and then passes `probs` on unchanged.
            weight = np.maximum(variety.look_up(keys >> _BITS), 1)
            probs = (ngrams.look_up(keys) + weight * probs) / (
                totals.look_up(keys >> _BITS) + weight
            )
        return probs

    def sample(self, kind: int, random: np.random.Generator) -> str:
        """Draw from the trigrams, among the characters of the training words.

        The caller draws again if the string is empty or a known word.
        """
        alphabet = self._orders[0][0].keys
        context = sum(_BOUNDARY << (_BITS * back) for back in range(_ORDER - 1))
        word = ""
        while True:
            candidates = (context << _BITS) | alphabet
            probs = self._next_probs(candidates)[:, kind]
            trigram = int(random.choice(candidates, p=probs / probs.sum()))
            if _last(trigram, 1) == _BOUNDARY:
                return word
            word += chr(_last(trigram, 1))
            context = _last(trigram, _ORDER - 1)
