"""An LSTM layer for prediction on the CPU.

Torch's own computes the padding too, and keeps a compiled kernel for every shape of batch that
it has met, so that its memory grows by hundreds of megabytes over a long stream.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

_ROWS_WORTH_A_COPY = 200  # from here on, transposing the recurrent weights pays for itself


class WordTypes(NamedTuple):
    """Says that positions with one number in `ids` have the same first `width` inputs."""

    ids: np.ndarray  # [sentences, positions]
    width: int


def run_packed(
    lstm: nn.LSTM, inputs: Tensor, lengths: np.ndarray, *, backwards: bool, types: WordTypes | None
) -> Tensor:
    """[sentences, positions, width], with zeros past each sentence's end."""
    count, size, _ = inputs.shape
    input_weight, weight, *biases = lstm.parameters()
    # Step by step, and within a step longest first, so the sentences still going are a prefix.
    order = np.argsort(-lengths, kind="stable")
    steps, ranks = np.nonzero(np.arange(size)[:, None] < lengths[order])
    sentences = order[ranks]
    positions = lengths[sentences] - 1 - steps if backwards else steps
    rows = torch.as_tensor(sentences * size + positions)
    sizes = np.bincount(steps).tolist()

    flat, bias = inputs.reshape(count * size, -1), biases[0] + biases[1]
    shared = types.width if types else 0
    # Each step's gates start from these: the bias, and what is projected once for each type.
    starts: Iterable[Tensor] = [bias] * len(sizes)
    if types:
        _, firsts, copies = np.unique(types.ids[sentences, positions], True, True)
        by_type = nn.functional.linear(flat[rows[firsts], :shared], input_weight[:, :shared], bias)
        starts = (by_type.index_select(0, step) for step in torch.as_tensor(copies).split(sizes))
    others = None
    if shared < flat.shape[1]:
        others = (flat[:, shared:].index_select(0, rows) @ input_weight[:, shared:].T).split(sizes)
    recurrent = weight.T.contiguous() if len(rows) > _ROWS_WORTH_A_COPY else weight.T
    states = inputs.new_empty(len(rows), lstm.hidden_size)
    cell = inputs.new_zeros(count, lstm.hidden_size)
    previous = None
    for step, (start, state) in enumerate(zip(starts, states.split(sizes), strict=True)):
        gates = others[step].add_(start) if others else start
        if previous is not None:
            gates.addmm_(previous[: len(gates)], recurrent)
        write, keep, candidate, show = gates.chunk(4, dim=1)
        # tanh(x) is 2 sigmoid(2x) - 1, and torch's sigmoid is over three times as fast.
        candidate.mul_(2)
        gates.sigmoid_()
        cell = cell[: len(gates)].mul_(keep).addcmul_(write, candidate, value=2).sub_(write)
        previous = torch.mul(cell, 2, out=state).sigmoid_().mul_(2).sub_(1).mul_(show)
    padded = inputs.new_zeros(count * size, lstm.hidden_size).index_copy_(0, rows, states)
    return padded.view(count, size, -1)
