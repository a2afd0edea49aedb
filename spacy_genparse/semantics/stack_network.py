"""The layers of the stack-based decoder, which training and decoding both call.

Tensors are [sentences, steps, ...], with one step at a time in decoding. Here nodes count from 1,
and 0 stands for an empty buffer or stack.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..nn.dropout import SequenceDropout
from ..nn.encoders import LSTMLayer, Memory, select
from ..nn.scorers import OFFSET_BUCKETS, Pointer, Projection, offset_buckets
from .inventory import Inventory
from .transitions import Kind

# Actions are numbered by `Kind` up to here. Then each relation has two arcs: left, and right.
FIRST_ARC = int(Kind.LEFT)


class Configurations(NamedTuple):
    previous: Tensor  # the last action
    crossed: Tensor  # the node that it linked, if it was a cross-arc
    buffer: Tensor
    top: Tensor
    second: Tensor
    roles: Tensor  # [..., 4 × roles]: those that the buffer's and the top's node have, out and in


class Nodes(NamedTuple):
    """What is known of each node once it is generated."""

    starts: Tensor
    vectors: Tensor
    as_crossed: Tensor
    as_buffer: Tensor
    as_top: Tensor
    as_second: Tensor
    keys: Tensor


class StackNetwork(nn.Module):
    def __init__(self, inventory: Inventory, word_width: int, width: int, small: int) -> None:
        super().__init__()
        arcs = 2 * len(inventory.relations)
        self.action_count = FIRST_ARC + arcs
        self.word_to_node = nn.Linear(word_width, width)
        self.word_to_label = nn.Linear(word_width, small)
        # The buffer's and the top's shares go half to the recurrent layer and half past it.
        self._shares = [width, 2 * width, 2 * width, width]
        self.shares = nn.Linear(width, sum(self._shares), bias=False)
        self.previous = nn.Parameter(0.1 * torch.randn(self.action_count, width))
        self.distance = nn.Parameter(0.1 * torch.randn(OFFSET_BUCKETS + 1, width))
        self.roles = nn.Linear(4 * len(inventory.roles), width)
        self.dropout = SequenceDropout()
        self.recurrent = LSTMLayer(width, width)
        self.hidden = nn.Linear(width, width)
        self.actions = nn.Linear(width, self.action_count)
        # Untrained, it then ends soon, which keeps the evaluation before training quick.
        nn.init.constant_(self.actions.bias[Kind.END : Kind.ROOT], 3.0)
        self.cross_nodes = Pointer(width, width, small // 2, 1)
        self.cross_arcs = nn.Sequential(Projection(2 * width, small), nn.Linear(small, arcs))
        self.starts = Pointer(width, word_width, small, 1)
        self.labels = nn.Linear(width, small)
        self.ends = Pointer(2 * width, word_width, small, 1)

    def place_nodes(self, at_starts: Tensor, embedded: Tensor, starts: Tensor) -> Nodes:
        """`at_starts` has `word_to_node` of each node's first word."""
        vectors = self.dropout(at_starts + embedded)
        shares = (part.contiguous() for part in self.shares(vectors).split(self._shares, dim=-1))
        return Nodes._make([starts, vectors, *shares, self.cross_nodes.key(vectors)])

    def forward(
        self, nodes: Nodes, seen: Configurations, memory: Memory | None = None
    ) -> tuple[Tensor, Memory]:
        """The vector from which each step is decided."""
        buffer_in, buffer_out = select(nodes.as_buffer, seen.buffer).chunk(2, dim=-1)
        top_in, top_out = select(nodes.as_top, seen.top).chunk(2, dim=-1)
        gaps = nodes.starts.gather(1, seen.buffer) - nodes.starts.gather(1, seen.top)
        buckets = offset_buckets(gaps).masked_fill_(gaps == 0, OFFSET_BUCKETS)
        facts = self.roles(seen.roles.to(top_in.dtype)) + nn.functional.embedding(
            buckets, self.distance
        )
        previous = 4 * nn.functional.embedding(seen.previous, self.previous)
        inputs = previous + select(nodes.as_crossed, seen.crossed) + buffer_in + top_in + facts
        states, memory = self.recurrent(inputs, memory)
        direct = buffer_out + top_out + select(nodes.as_second, seen.second) + facts
        hidden = self.hidden(states) + direct + buffer_in.tanh() * top_in.tanh()
        return hidden.relu(), memory

    def action_scores(
        self, hidden: Tensor, nodes: Nodes, buffer: Tensor, is_deep: Tensor
    ) -> Tensor:
        """The numbered actions, and then a cross-arc to each node for which `is_deep`."""
        crosses = self.cross_nodes.point(hidden, nodes.keys, buffer, is_deep[:, :, None])
        return torch.cat([self.actions(hidden), crosses[:, :, 0, :-1]], dim=-1)

    def cross_arc_scores(self, hidden: Tensor, vectors: Tensor) -> Tensor:
        scores: Tensor = self.cross_arcs(torch.cat([hidden, vectors], dim=-1))
        return scores

    def start_scores(
        self, hidden: Tensor, keys: Tensor, before: Tensor, lengths: Tensor, is_monotone: bool
    ) -> Tensor:
        """`keys` are `starts.key` of the words, and `before` is where the last node started."""
        words = torch.arange(keys.shape[1], device=keys.device)
        allowed = (words < lengths[:, None, None]) & (words >= is_monotone * before[..., None])
        return self.starts.point(hidden, keys, before, allowed[:, :, None])[:, :, 0, :-1]

    def end_scores(
        self, reduced: Tensor, states: Tensor, starts: Tensor, lengths: Tensor
    ) -> Tensor:
        """Each node's last word, or no span. `reduced` joins its vector and that of its reduce."""
        words = torch.arange(states.shape[1], device=states.device)
        allowed = (words < lengths[:, None, None]) & (words >= starts[..., None])
        scores: Tensor = self.ends(reduced, states, starts, allowed[:, :, None])
        return scores[:, :, 0]
