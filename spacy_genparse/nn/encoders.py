"""Recurrent encoders over padded batches, shaped [sentences, positions, units]."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from .attention import SelfAttention
from .dropout import SequenceDropout, keep_mask
from .packed_lstm import WordTypes, run_packed

Memory = tuple[Tensor, Tensor]


class LSTMLayer(nn.Module):
    """One left-to-right layer, with dropout on its output and its recurrent weights."""

    def __init__(self, input_width: int, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(input_width, width, batch_first=True)
        self.dropout = SequenceDropout()

    def forward(self, inputs: Tensor, memory: Memory | None = None) -> tuple[Tensor, Memory]:
        if self.training and self.dropout.rate:
            weight = self.lstm.get_parameter("weight_hh_l0")
            thinned = {"weight_hh_l0": weight * keep_mask(weight, self.dropout.rate)}
            states, after = torch.func.functional_call(self.lstm, thinned, (inputs, memory))
        elif inputs.shape[1] == 1 and not torch.is_grad_enabled():
            # A single step is not worth a kernel for its shape.
            zeros = inputs.new_zeros(len(inputs), self.lstm.hidden_size)
            before = (memory[0][0], memory[1][0]) if memory else (zeros, zeros)
            state, cell = torch.lstm_cell(inputs[:, 0], before, *self.lstm.parameters())
            states, after = state[:, None], (state[None], cell[None])
        else:
            states, after = self.lstm(inputs, memory)
        return self.dropout(states), after

    def read(
        self,
        inputs: Tensor,
        lengths: Tensor,
        *,
        backwards: bool = False,
        types: WordTypes | None = None,
    ) -> Tensor:
        """Read whole sentences; `backwards`, each from its own last word."""
        if inputs.is_cpu and not (self.training or torch.is_grad_enabled()):
            return run_packed(self.lstm, inputs, lengths.numpy(), backwards=backwards, types=types)
        if not backwards:
            states: Tensor = self(inputs)[0]
            return states
        positions = torch.arange(inputs.shape[1], device=inputs.device)
        mirrored = (lengths[:, None] - 1 - positions) % len(positions)
        states, _ = self(select(inputs, mirrored))
        return select(states, mirrored)


class CausalEncoder(nn.Module):
    """Stacked LSTM layers: a state depends on its word and on earlier ones alone."""

    def __init__(self, input_width: int, width: int, depth: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            LSTMLayer(width if level else input_width, width) for level in range(depth)
        )

    def read(self, inputs: Tensor, lengths: Tensor, type_ids: np.ndarray) -> Tensor:
        """The states of whole sentences. Words with one number in `type_ids` are the same word."""
        states, types = inputs, WordTypes(type_ids, inputs.shape[2])
        for level, layer in enumerate(self.layers):
            assert isinstance(layer, LSTMLayer)
            output = layer.read(states, lengths, types=None if level else types)
            states = states + output if level else output
        return states

    def forward(
        self, inputs: Tensor, memory: Sequence[Memory] = ()
    ) -> tuple[Tensor, tuple[Memory, ...]]:
        """The states, and the memory from which a later call goes on."""
        states = inputs
        memories = []
        for level, layer in enumerate(self.layers):
            output, after = layer(states, memory[level] if memory else None)
            states = states + output if level else output
            memories.append(after)
        return states, tuple(memories)


class BidirectionalEncoder(nn.Module):
    """Stacked pairs of LSTM layers, one in each direction. `width` is that of a pair.

    With `heads`, self-attention follows the first pair, and the inputs also go around that pair.
    """

    def __init__(self, input_width: int, width: int, depth: int, heads: int = 0) -> None:
        super().__init__()
        inputs = [width if level else input_width for level in range(depth)]
        self.forwards = nn.ModuleList(LSTMLayer(size, width // 2) for size in inputs)
        self.backwards = nn.ModuleList(LSTMLayer(size, width // 2) for size in inputs)
        self.heads = heads
        if heads:
            self.shortcut = nn.Linear(input_width, width)
            self.attention = SelfAttention(width, heads)

    def forward(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        states = inputs
        for level, (first, second) in enumerate(zip(self.forwards, self.backwards, strict=True)):
            assert isinstance(first, LSTMLayer)
            assert isinstance(second, LSTMLayer)
            halves = first.read(states, lengths), second.read(states, lengths, backwards=True)
            output = torch.cat(halves, dim=-1)
            states = states + output if level else output
            if self.heads and not level:
                states = states + self.shortcut(inputs) / 4
                states = states + self.attention(states, lengths)
        return states


def select(sequences: Tensor, positions: Tensor) -> Tensor:
    """The vectors at `positions` [sentences, n] of each sequence: [sentences, n, units]."""
    count, length, width = sequences.shape
    offsets = length * torch.arange(count, device=sequences.device)
    rows = (positions + offsets[:, None]).flatten()
    return sequences.reshape(-1, width).index_select(0, rows).view(count, -1, width)


def prepend(first: Tensor, sequences: Tensor) -> Tensor:
    """Put one vector before every sequence."""
    return torch.cat([first.expand(len(sequences), 1, -1), sequences], dim=1)
