"""Sentences of any length, in bounded memory and linear time.

A sentence of over `max_length` words is cut after every `max_length` words. The cuts depend
on no later word, so surprisal stays causal. Each piece is parsed as a sentence, the end is
paid for only once, and the roots of later pieces attach to that of the first.
"""

from __future__ import annotations

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from torch import Tensor

from ..nn.batching import map_batches
from .model import DependencyModel, Measures, Parse, RankedTree, Words
from .trees import UNSPECIFIED


@dataclass(frozen=True)
class PieceParser:
    """A model's methods for sentences of any length above zero."""

    model: DependencyModel
    lookahead: bool
    max_length: int

    def parse(
        self, sentences: Sequence[Words], vectors: Sequence[Tensor] | None, batch_words: int
    ) -> list[Parse]:
        by_sentence = [self._cut(words) for words in sentences]
        pieces = [piece for sentence in by_sentence for piece in sentence]
        piece_vectors = [piece for rows in vectors or () for piece in rows.split(self.max_length)]

        def parse_batch(batch: list[int]) -> list[Parse]:
            rows = None if vectors is None else [piece_vectors[i] for i in batch]
            return self.model.parse([pieces[i] for i in batch], rows, lookahead=self.lookahead)

        parses = iter(map_batches(parse_batch, [len(piece) for piece in pieces], batch_words))
        return [_join_parses(list(islice(parses, len(sentence)))) for sentence in by_sentence]

    def n_best(self, words: Words, vectors: Tensor | None, k: int) -> list[RankedTree]:
        """The `k` best combinations of the pieces' trees."""
        best: list[tuple[float, tuple[RankedTree, ...]]] = [(0.0, ())]
        for piece, rows in self._cut_with_vectors(words, vectors):
            trees = self.model.n_best(piece, rows, k, lookahead=self.lookahead)
            # A pair whose ranks multiply to more than k has k better ones.
            combined = (
                (log_prob + tree.log_prob, (*earlier, tree))
                for rank, (log_prob, earlier) in enumerate(best, start=1)
                for tree in trees[: k // rank]
            )
            best = heapq.nlargest(k, combined, key=lambda pair: pair[0])
        return [RankedTree(*_join_trees(trees), log_prob) for log_prob, trees in best]

    def head_probs(self, words: Words, vectors: Tensor | None) -> np.ndarray:
        probs = np.zeros((len(words), len(words)))
        for number, (piece, rows) in enumerate(self._cut_with_vectors(words, vectors)):
            block = self.model.head_probs(piece, rows, lookahead=self.lookahead)
            place = slice(number * self.max_length, number * self.max_length + len(piece))
            if number:
                first_roots = probs.diagonal()[: self.max_length]
                probs[place, : self.max_length] = np.outer(block.diagonal(), first_roots)
                np.fill_diagonal(block, 0.0)
            probs[place, place] = block
        return probs

    def measures(self, words: Words) -> list[Measures]:
        return [row for piece in self._cut(words) for row in self.model.measures(piece)]

    def _cut(self, words: Words) -> list[Words]:
        return [words[i : i + self.max_length] for i in range(0, len(words), self.max_length)]

    def _cut_with_vectors(
        self, words: Words, vectors: Tensor | None
    ) -> list[tuple[Words, Tensor | None]]:
        pieces = self._cut(words)
        rows = [None] * len(pieces) if vectors is None else vectors.split(self.max_length)
        return list(zip(pieces, rows, strict=True))


def _join_trees(pieces: Sequence[Parse | RankedTree]) -> tuple[list[int], list[str]]:
    heads, labels = list(pieces[0].heads), list(pieces[0].labels)
    root = next(word for word, head in enumerate(heads) if head == word)
    for piece in pieces[1:]:
        start = len(heads)
        for word, (head, label) in enumerate(zip(piece.heads, piece.labels, strict=True)):
            heads.append(root if head == word else start + head)
            labels.append(UNSPECIFIED if head == word else label)
    return heads, labels


def _join_parses(pieces: Sequence[Parse]) -> Parse:
    if len(pieces) == 1:
        return pieces[0]
    heads, labels = _join_trees(pieces)
    return Parse(
        words=[word for piece in pieces for word in piece.words],
        heads=heads,
        labels=labels,
        pos=[name for piece in pieces for name in piece.pos],
        tags=[name for piece in pieces for name in piece.tags],
        log_probs=[p for piece in pieces for p in piece.log_probs[:-1]] + pieces[-1].log_probs[-1:],
        in_pieces=True,
    )
