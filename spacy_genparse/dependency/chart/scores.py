"""What the chart reads. Positions are those of `arc_hybrid`: root, words, end."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from torch import Tensor


class TreeScores(NamedTuple):
    """A derivation's score is the sum of these over its steps; tensors are [sentences, ·, ·]."""

    push: Tensor  # [top, buffer]: of shifting
    pop: Tensor  # [top, buffer]: of reducing
    left: Tensor
    right: Tensor
    arcs: Tensor  # [dependent, head]
    weight: float  # of the log probability of an arc's direction

    def host_arrays(self) -> list[np.ndarray]:
        return [to_numpy(t) for t in (self.push, self.pop, self.left, self.right, self.arcs)]


class Transitions(NamedTuple):
    """The generative model's scores for a batch: float64 [sentences, top, buffer].

    Entries that no configuration uses, and those of forced actions, are 0.
    """

    shift: Tensor  # log probability
    reduce: Tensor  # log probability
    word: Tensor  # log probability of the word after the buffer's; the first word's at [0, 0]
    left: Tensor  # popping k is a left arc with probability
    right: Tensor  # sigmoid(left[k, buffer] - right[below, k])

    def tree_scores(self, arcs: Tensor | None = None, weight: float = 1.0) -> TreeScores:
        """`weight` times the log probability after the first word, plus each arc's score."""
        arcs = self.left.new_zeros(self.left.shape) if arcs is None else arcs
        push = weight * (self.shift + self.word)
        return TreeScores(push, weight * self.reduce, self.left, self.right, arcs, weight)


def to_numpy(array: Tensor) -> np.ndarray:
    return array.detach().cpu().numpy()
