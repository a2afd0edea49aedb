"""Beam search, a step at a time, over all the sentences of a batch at once."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np

from .grammar import FINISH, SHIFT, Grammar, Step
from .transitions import EMPTY, NO_WORD, Stacks, Views


class Scorer(Protocol):
    def __call__(
        self, sentences: np.ndarray, parents: np.ndarray | None, views: Views, shifts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Score each state's actions, and its `shifts`, which are categories. None is positive.

        `parents` are the states of the last call from which these came.
        """


class Lattice(NamedTuple):
    """What the search may choose from."""

    sentences: np.ndarray  # their rows in the scorer's batch
    lengths: np.ndarray
    shifts: np.ndarray  # [sentences, words, options]: lexical categories, padded with 0
    roots: np.ndarray  # [categories]: whether a derivation may end in each


class Hypothesis(NamedTuple):
    score: float
    steps: list[Step]


def beam_search(
    grammar: Grammar, scorer: Scorer, lattice: Lattice, *, width: int, margin: float, keep: int
) -> list[list[Hypothesis]]:
    """Up to `keep` spanning derivations of each sentence, best first.

    A state that falls `margin` behind its sentence's best is dropped, so that easy steps are cheap.
    """
    stacks, count = Stacks(grammar), len(lattice.lengths)
    owners, tops, scores = np.arange(count), np.full(count, EMPTY), np.zeros(count)
    parents = None
    finished: list[list[tuple[float, int]]] = [[] for _ in range(count)]
    floors = np.full(count, -np.inf)  # scores only fall, so nothing below these can be kept
    action_count = len(grammar.actions)
    while len(tops):
        views = stacks.view(tops, lattice.lengths[owners])
        position = views.words[:, 0]
        shifts = lattice.shifts[owners, position] * (position != NO_WORD)[:, None]
        by_action, by_shift = scorer(lattice.sentences[owners], parents, views, shifts)

        top, second = views.categories[:, :2].T
        for state in np.flatnonzero((position == NO_WORD) & (second == 0) & lattice.roots[top]):
            found = finished[owners[state]]
            found.append((float(scores[state] + by_action[state, FINISH]), tops[state]))
            found.sort(key=lambda entry: -entry[0])
            if len(found) >= keep:
                del found[keep:]
                floors[owners[state]] = found[-1][0]

        results = np.concatenate([views.results, shifts], axis=1)
        states, choices = results.nonzero()
        gains = np.concatenate([by_action, by_action[:, SHIFT, None] + by_shift], axis=1)
        totals, sentences = scores[states] + gains[states, choices], owners[states]
        order = np.lexsort((-totals, sentences))
        totals, sentences = totals[order], sentences[order]
        best = np.searchsorted(sentences, sentences)
        is_kept = np.arange(len(order)) - best < width
        is_kept &= totals > np.maximum(floors[sentences], totals[best] - margin)

        parents, choices = states[order[is_kept]], choices[order[is_kept]]
        owners, scores = sentences[is_kept], totals[is_kept]
        actions = np.where(choices < action_count, choices, SHIFT)
        tops = stacks.apply(tops[parents], actions, results[parents, choices])

    last = np.array([top for found in finished for _, top in found], dtype=np.int64)
    histories = iter(stacks.histories(last))
    return [[Hypothesis(score, next(histories)) for score, _ in found] for found in finished]
