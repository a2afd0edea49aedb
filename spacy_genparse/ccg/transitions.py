"""Shift, reduce and unary transitions on a tree-structured stack.

Every action makes one item, which is a node of the derivation and the new top of the stack. An item
points at the item below it and at the top before it, so it stands for a whole parser state, and the
states of a beam share all that they have in common. The items of a batch are rows of one table.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .grammar import FINISH, SHIFT, Grammar, Step

EMPTY = 0  # the item that stands for an empty stack
NO_WORD = -1

_ACTION, _CATEGORY, _HEAD, _START, _END, _BELOW, _PREVIOUS, _UNARIES = range(8)


class Views(NamedTuple):
    """What a model sees of some states."""

    action: np.ndarray  # the last one; at the start, FINISH
    categories: np.ndarray  # [states, 3]: the stack's, from the top
    # [states, 7]: the next word; and the head, first and last word of the top and of the second.
    words: np.ndarray
    results: np.ndarray  # [states, actions]: the category that each reduce or unary action gives


class Stacks:
    def __init__(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self._items = np.zeros((256, _UNARIES + 1), dtype=np.int64)
        self._items[EMPTY, [_ACTION, _HEAD, _START]] = FINISH, NO_WORD, NO_WORD
        self._size = 1

    def view(self, tops: np.ndarray, lengths: np.ndarray) -> Views:
        """`lengths` are those of each state's sentence."""
        top = self._items[tops]
        second = self._items[top[:, _BELOW]]
        third = self._items[second[:, _BELOW], _CATEGORY]
        words = [np.where(top[:, _END] < lengths, top[:, _END], NO_WORD)]
        for item in top, second:
            words += item[:, _HEAD], item[:, _START], item[:, _END] - 1
        results = self.grammar.results(second[:, _CATEGORY], top[:, _CATEGORY])
        results[np.ix_(top[:, _UNARIES] >= self.grammar.max_unaries, self.grammar.is_unary)] = 0
        categories = np.stack([top[:, _CATEGORY], second[:, _CATEGORY], third], axis=1)
        return Views(top[:, _ACTION], categories, np.stack(words, axis=1), results)

    def apply(self, tops: np.ndarray, actions: np.ndarray, results: np.ndarray) -> np.ndarray:
        """The new tops."""
        top = self._items[tops]
        second = self._items[top[:, _BELOW]]
        shifts, changes = actions == SHIFT, self.grammar.is_unary[actions]
        reduces = ~(shifts | changes)
        pairs = self.grammar.pair_ids[second[:, _CATEGORY], top[:, _CATEGORY]]
        is_left_headed = reduces & (self.grammar.heads[pairs, actions] == 0)

        new = top.copy()
        new[:, _ACTION], new[:, _CATEGORY], new[:, _PREVIOUS] = actions, results, tops
        new[:, _UNARIES] = changes * (top[:, _UNARIES] + 1)
        new[:, _END] += shifts
        for column, shifted, is_taken in (
            (_HEAD, top[:, _END], is_left_headed),
            (_START, top[:, _END], reduces),
            (_BELOW, tops, reduces),
        ):
            np.copyto(new[:, column], shifted, where=shifts)
            np.copyto(new[:, column], second[:, column], where=is_taken)

        first, self._size = self._size, self._size + len(new)
        if self._size > len(self._items):
            self._items = np.resize(self._items, (2 * self._size, new.shape[1]))
        self._items[first : self._size] = new
        return np.arange(first, self._size)

    def histories(self, tops: np.ndarray) -> list[list[Step]]:
        """The steps that led to each state."""
        backwards = []
        while tops.any():
            backwards.append(tops)
            tops = self._items[tops, _PREVIOUS]
        paths = np.array(backwards[::-1], dtype=np.int64).reshape(len(backwards), len(tops)).T
        items = (self._items[path[path != EMPTY]] for path in paths)
        return [
            list(zip(i[:, _ACTION].tolist(), i[:, _CATEGORY].tolist(), strict=True)) for i in items
        ]


def replay(
    grammar: Grammar, sequences: Sequence[Sequence[Step]], lengths: np.ndarray
) -> tuple[Views, np.ndarray]:
    """Follow each sequence, and then FINISH.

    Returns the view before every step, and the steps themselves: [sequences, longest, 2], padded
    with -1. The views are flat, with a row for each of those places.
    """
    steps = np.full((len(sequences), 1 + max(map(len, sequences)), 2), -1)
    for row, sequence in zip(steps, sequences, strict=True):
        row[: len(sequence) + 1] = [*sequence, (FINISH, 0)]
    stacks = Stacks(grammar)
    tops = np.full(steps.shape[:2], EMPTY)
    for time in range(steps.shape[1] - 1):
        going = np.flatnonzero(steps[:, time + 1, 0] >= 0)
        tops[going, time + 1] = stacks.apply(tops[going, time], *steps[going, time].T)
    return stacks.view(tops.ravel(), lengths.repeat(steps.shape[1])), steps
