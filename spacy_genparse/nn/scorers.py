"""Layers that score and label pairs of positions."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from .dropout import SequenceDropout

_DISTANCE_BOUNDS = (1, 2, 3, 4, 5, 7, 10, 14, 20, 30)


class Projection(nn.Sequential):
    """One hidden layer over a sequence, with dropout."""

    def __init__(self, input_width: int, width: int) -> None:
        super().__init__(nn.Linear(input_width, width), nn.LeakyReLU(0.1), SequenceDropout())


class BiaffineScorer(nn.Module):
    """Scores every position as the head of every other, by content and by distance."""

    def __init__(self, input_width: int, width: int) -> None:
        super().__init__()
        self.head = Projection(input_width, width)
        self.dependent = Projection(input_width, width)
        self.query = nn.Linear(width, width)
        self.distance = nn.Linear(width, 2 * len(_DISTANCE_BOUNDS) + 2)
        nn.init.zeros_(self.query.weight)

    def forward(self, states: Tensor) -> Tensor:
        """[sentences, dependent, head] from states whose position 0 is the root."""
        dependents = self.dependent(states)
        content: Tensor = self.query(dependents) @ self.head(states).transpose(1, 2)
        buckets = _distance_buckets(states.shape[1], states.device).expand_as(content)
        by_distance: Tensor = self.distance(dependents)
        return content + by_distance.gather(2, buckets)


def _distance_buckets(length: int, device: torch.device) -> Tensor:
    positions = torch.arange(length, device=device)
    offsets = positions - positions[:, None]
    sizes = torch.bucketize(offsets.abs(), torch.tensor(_DISTANCE_BOUNDS, device=device))
    buckets = 2 * sizes + (offsets > 0)
    # The root is at no distance from a word: it shares the bucket of the farthest heads.
    buckets[:, 0] = 2 * len(_DISTANCE_BOUNDS)
    return buckets


class PairLabeller(nn.Module):
    """Scores the labels of given pairs, each from the vectors of its two ends."""

    def __init__(self, head_width: int, dependent_width: int, width: int, labels: int) -> None:
        super().__init__()
        self.head = Projection(head_width, width)
        self.dependent = Projection(dependent_width, width)
        self.direction = nn.Parameter(torch.zeros(width))
        self.hidden = nn.Linear(3 * width, width)
        self.output = nn.Linear(width, labels)

    def forward(self, heads: Tensor, dependents: Tensor, head_is_first: Tensor) -> Tensor:
        """[sentences, pairs, labels]"""
        head, dependent = self.head(heads), self.dependent(dependents)
        hidden = self.hidden(torch.cat([head, dependent, head * dependent], dim=-1))
        scores: Tensor = self.output((hidden + head_is_first[..., None] * self.direction).relu())
        return scores


def label_loss(scores: Tensor, gold: Tensor) -> Tensor:
    """Summed cross-entropy of [..., labels] scores. Gold labels of -1 are left out."""
    if not scores.shape[-1]:
        return scores.sum()
    return nn.functional.cross_entropy(
        scores.flatten(end_dim=-2), gold.flatten(), ignore_index=-1, reduction="sum"
    )
