"""Batches of sentences of like length, under a budget for memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import TypeVar

import numpy as np
from torch import Tensor

R = TypeVar("R")

# Charts are square, so from this length on a sentence counts for more than its words.
_QUADRATIC_FROM = 64
# A batch is closed early once padding would waste more than another call costs.
_MAX_PADDING = 200
_MAX_PREDICTION_PADDING = 800  # there the LSTMs skip it
_BREAKS = frozenset(",;:.!?—–")


def plan_batches(
    lengths: Sequence[int], max_words: int, max_padding: int = _MAX_PADDING
) -> Iterator[list[int]]:
    """Group the indices of sentences, longest first, into at most `max_words` padded words.

    >>> list(plan_batches([2, 5, 2, 4, 20], max_words=10))
    [[4], [1, 3], [0, 2]]
    """
    batch: list[int] = []
    padding = 0
    for index in sorted(range(len(lengths)), key=lambda i: -lengths[i]):
        if batch:
            longest = lengths[batch[0]]
            padding += longest - lengths[index]
            size = (len(batch) + 1) * longest * max(1, longest / _QUADRATIC_FROM)
            if size > max_words or padding > max_padding:
                yield batch
                batch, padding = [], 0
        batch.append(index)
    if batch:
        yield batch


def map_batches(
    run: Callable[[list[int]], Sequence[R]], lengths: Sequence[int], max_words: int
) -> list[R]:
    """Predict with `run` on each planned batch, and return the results in the original order."""
    results: dict[int, R] = {}
    for batch in plan_batches(lengths, max_words, _MAX_PREDICTION_PADDING):
        results.update(zip(batch, run(batch), strict=True))
    return [results[index] for index in range(len(lengths))]


def map_pieces(
    parse: Callable[[list[Sequence[str]], list[Tensor] | None], Sequence[R]],
    sentences: Sequence[Sequence[str]],
    vectors: Sequence[Tensor] | None,
    max_length: int,
    max_words: int,
) -> list[tuple[list[R], list[int]]]:
    """Parse sentences of any length in bounded memory: each one's results, and its `cut_points`."""
    cuts = [cut_points(words, max_length) for words in sentences]
    pieces = [(i, slice(*ends)) for i, places in enumerate(cuts) for ends in pairwise(places)]

    def parse_batch(batch: list[int]) -> Sequence[R]:
        chosen = [pieces[number] for number in batch]
        rows = None if vectors is None else [vectors[i][part] for i, part in chosen]
        return parse([sentences[i][part] for i, part in chosen], rows)

    lengths = [part.stop - part.start for _, part in pieces]
    parsed = iter(map_batches(parse_batch, lengths, max_words))
    return [(list(islice(parsed, len(places) - 1)), places) for places in cuts]


def cut_points(words: Sequence[str], max_length: int) -> list[int]:
    """Where a sentence's pieces start and end: after punctuation, where there is some."""
    cuts = [0]
    while len(words) - cuts[-1] > max_length:
        places = range(cuts[-1] + max_length, cuts[-1] + max_length // 2, -1)
        cuts.append(next((place for place in places if words[place - 1] in _BREAKS), places[0]))
    return [*cuts, len(words)] if words else cuts


def take_chunks(
    items: Iterable[R], size_of: Callable[[R], int], max_size: int, max_count: int | None = None
) -> Iterator[list[R]]:
    """Cut a stream into lists that stop at the item that fills them.

    >>> list(take_chunks(["a", "bcd", "e", "f", "g"], len, max_size=3, max_count=2))
    [['a', 'bcd'], ['e', 'f'], ['g']]
    """
    chunk: list[R] = []
    size = 0
    for item in items:
        chunk.append(item)
        size += size_of(item)
        if size >= max_size or len(chunk) == max_count:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def pad(rows: Sequence[Sequence[int] | np.ndarray], filler: int) -> np.ndarray:
    """[rows, longest]"""
    padded = np.full((len(rows), max(map(len, rows))), filler, dtype=np.int64)
    for target, row in zip(padded, rows, strict=True):
        target[: len(row)] = row
    return padded
