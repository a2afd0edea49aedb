"""Self-attention, for the distant words that a recurrent layer forgets."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from .dropout import SequenceDropout
from .scorers import OFFSET_BUCKETS, offset_buckets

HEAD_WIDTH = 32


class SelfAttention(nn.Module):
    """Each head weighs the other positions by content, and by distance as its query likes."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self._shares = [HEAD_WIDTH] * 3 + [OFFSET_BUCKETS + 1]
        self.norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, heads * sum(self._shares))
        self.output = nn.Linear(heads * HEAD_WIDTH, width)
        self.dropout = SequenceDropout()
        nn.init.zeros_(self.output.weight)

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        """What to add to `states`: [sentences, positions, width]."""
        count, size, _ = states.shape
        projected = self.project(self.norm(states)).view(count, size, self.heads, -1)
        queries, keys, values, by_distance = projected.transpose(1, 2).split(self._shares, dim=-1)
        places = torch.arange(size, device=states.device)
        offsets = places - places[:, None]
        buckets = offset_buckets(offsets).masked_fill_(offsets == 0, OFFSET_BUCKETS)
        scores = queries @ keys.mT * HEAD_WIDTH**-0.5
        scores = scores + by_distance.gather(3, buckets.expand_as(scores))
        weights = scores.masked_fill(places >= lengths[:, None, None, None], -1e4).softmax(-1)
        mixed = (weights @ values).transpose(1, 2).reshape(count, size, -1)
        added: Tensor = self.dropout(self.output(mixed) / 4)
        return added
