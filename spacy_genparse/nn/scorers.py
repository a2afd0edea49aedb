"""Layers that score and label pairs of positions."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from .dropout import SequenceDropout

_DISTANCE_BOUNDS = (1, 2, 3, 4, 5, 7, 10, 14, 20, 30)
OFFSET_BUCKETS = 2 * len(_DISTANCE_BOUNDS) + 2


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
        self.distance = nn.Linear(width, OFFSET_BUCKETS)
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
    buckets = offset_buckets(positions - positions[:, None])
    # The root is at no distance from a word: it shares the bucket of the farthest heads.
    buckets[:, 0] = 2 * len(_DISTANCE_BOUNDS)
    return buckets


def offset_buckets(offsets: Tensor) -> Tensor:
    """Sort signed distances into `OFFSET_BUCKETS` kinds, of which 0 and -1 share one."""
    sizes = torch.bucketize(offsets.abs(), torch.tensor(_DISTANCE_BOUNDS, device=offsets.device))
    return 2 * sizes + (offsets > 0)


class Pointer(nn.Module):
    """Lets each query choose one key, or none, for each of several purposes.

    A key is scored by its content, and by its distance from the query's origin.
    """

    def __init__(self, query_width: int, key_width: int, width: int, purposes: int) -> None:
        super().__init__()
        self.purposes = purposes
        self.query = Projection(query_width, width)
        self.key = Projection(key_width, width)
        self.content = nn.Linear(width, purposes * width)
        # The two more are for the origin itself, and for none.
        self.distance = nn.Linear(width, purposes * (OFFSET_BUCKETS + 2))
        nn.init.zeros_(self.content.weight)

    def forward(self, queries: Tensor, keys: Tensor, origins: Tensor, allowed: Tensor) -> Tensor:
        """[sentences, queries, purposes, keys and then none]; `allowed` masks the keys."""
        return self.point(queries, self.key(keys), origins, allowed)

    def point(self, queries: Tensor, projected: Tensor, origins: Tensor, allowed: Tensor) -> Tensor:
        """The same, for keys that have been through `key`."""
        count, size, width = projected.shape
        shape = count, queries.shape[1], self.purposes, -1
        hidden = self.query(queries)
        content = (self.content(hidden).view(count, -1, width) @ projected.mT).view(shape)
        offsets = torch.arange(size, device=origins.device) - origins[..., None]
        buckets = offset_buckets(offsets).masked_fill_(offsets == 0, OFFSET_BUCKETS)
        by_distance = self.distance(hidden).view(shape)
        scores = content + by_distance.gather(3, buckets[:, :, None].expand_as(content))
        return torch.cat([scores.masked_fill(~allowed, -1e4), by_distance[..., -1:]], dim=-1)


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
