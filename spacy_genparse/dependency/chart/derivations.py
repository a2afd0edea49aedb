"""Reading trees other than the best out of one sentence's chart: in rank order, or at random."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from ..arc_hybrid import from_positions
from . import batched, trace
from .scores import TreeScores, to_numpy


class _Rules:
    """The ways to build each item of a batch's only sentence."""

    def __init__(self, scores: TreeScores) -> None:
        self.arrays = [array[0] for array in scores.host_arrays()]
        self.weight = scores.weight
        self.end = scores.push.shape[1] - 1

    def of_item(self, i: int, j: int) -> tuple[np.ndarray, np.ndarray]:
        """The splits, negated for a left arc, and what each adds to its two smaller items."""
        push, pop, left, right, arcs = self.arrays
        k = np.arange(i + 1, j)
        as_left, as_right = (push[i, k] + pop[k, j] + arcs[k, head] for head in (j, i))
        if j == self.end:
            return k, as_right
        if i == 0:
            return -k, as_left
        odds = left[k, j] - right[i, k]
        as_left -= self.weight * np.logaddexp(0, -odds)
        as_right -= self.weight * np.logaddexp(0, odds)
        return np.concatenate([-k, k]), np.concatenate([as_left, as_right])


def sample_tree(scores: TreeScores, random: np.random.Generator) -> list[int]:
    """Draw a derivation in proportion to its exponentiated score, and return its heads."""
    rules = _Rules(scores)
    inside = to_numpy(batched.inside(scores, [rules.end - 1]))[0]
    chosen = np.zeros(inside.shape, dtype=np.int64)
    items = [(0, rules.end)]
    for i, j in items:
        if j - i > 1:
            splits, added = rules.of_item(i, j)
            totals = added + inside[i, abs(splits)] + inside[abs(splits), j]
            chosen[i, j] = splits[np.argmax(totals + random.gumbel(size=len(totals)))]
            k = abs(chosen.item(i, j))
            items += (i, k), (k, j)
    return from_positions(trace(chosen, 0, rules.end))


def ranked_trees(scores: TreeScores) -> Iterator[tuple[list[int], float]]:
    """Every projective tree once, with the score of its best derivation, best first."""
    ranking = _Ranking(_Rules(scores))
    for rank in itertools.count():
        found = ranking.get(0, ranking.rules.end, rank)
        if found is None:
            return
        yield from_positions(found[1]), found[0]


_Analysis = tuple[float, tuple[int, ...]]  # a score, and the heads of the words inside an item


@dataclass
class _Item:
    added: dict[int, float]  # by split
    # The negated score, 0 for the best derivation and 1 for others, the split, and two ranks.
    queue: list[tuple[float, int, int, int, int]]
    found: list[_Analysis] = field(default_factory=list)
    seen: set[tuple[int, ...]] = field(default_factory=set)
    unexpanded: tuple[int, int, int] | None = None


class _Ranking:
    """Lazy k-best (Huang and Chiang 2005, algorithm 3), keeping only distinct analyses.

    A tree can have exponentially many derivations. Dropping the repeats inside every item, and
    not only at the top, keeps them from multiplying.
    """

    def __init__(self, rules: _Rules) -> None:
        from . import compiled  # numba is slow to import

        self.rules = rules
        self.items: dict[tuple[int, int], _Item] = {}
        self.best = np.zeros((rules.end + 1, rules.end + 1))
        self.splits = np.zeros(self.best.shape, dtype=np.int64)
        compiled.best_columns(
            1, rules.end + 1, rules.end, *rules.arrays, rules.weight, self.best, self.splits
        )

    def get(self, i: int, j: int, rank: int) -> _Analysis | None:
        if j - i == 1:
            return None if rank else (0.0, ())
        item = self.items.get((i, j)) or self._start(i, j)
        while len(item.found) <= rank:
            if item.unexpanded:
                split, first, second = item.unexpanded
                item.unexpanded = None
                # Stepping the first rank only along the edge reaches each pair of ranks once.
                for ranks in [(first, second + 1), (first + 1, 0)][: 1 if second else 2]:
                    before = self.get(i, abs(split), ranks[0])
                    after = self.get(abs(split), j, ranks[1])
                    if before and after:
                        score = item.added[split] + before[0] + after[0]
                        heapq.heappush(
                            item.queue, (-min(score, item.found[-1][0]), 1, split, *ranks)
                        )
            if not item.queue:
                return None
            cost, _, split, first, second = heapq.heappop(item.queue)
            item.unexpanded = split, first, second
            before, after = self.get(i, abs(split), first), self.get(abs(split), j, second)
            assert before
            assert after
            heads = (*before[1], j if split < 0 else i, *after[1])
            if heads not in item.seen:
                item.seen.add(heads)
                item.found.append((-cost, heads))
        return item.found[rank]

    def _start(self, i: int, j: int) -> _Item:
        splits, added = self.rules.of_item(i, j)
        middles = np.abs(splits)
        totals = added + self.best[i, middles] + self.best[middles, j]
        # Whatever the ties and the rounding, the first is the tree that parsing gives.
        is_best = splits == self.splits[i, j]
        totals = np.where(is_best, self.best[i, j], np.minimum(totals, self.best[i, j]))
        queue = [
            (-total, int(not first), split, 0, 0)
            for total, first, split in zip(totals.tolist(), is_best, splits.tolist(), strict=True)
        ]
        heapq.heapify(queue)
        self.items[i, j] = _Item(dict(zip(splits.tolist(), added.tolist(), strict=True)), queue)
        return self.items[i, j]
