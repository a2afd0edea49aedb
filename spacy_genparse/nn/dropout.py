"""Dropout whose rate comes from the training loop."""

from __future__ import annotations

import torch
from torch import Tensor, nn


def keep_mask(like: Tensor, rate: float) -> Tensor:
    """Zeros with probability `rate`, and elsewhere the factor that keeps the mean."""
    return (torch.rand_like(like) >= rate) / (1.0 - rate)


class SequenceDropout(nn.Module):
    """Drops the same units at every position of [sequences, positions, units]."""

    def __init__(self) -> None:
        super().__init__()
        self.rate = 0.0

    def forward(self, sequences: Tensor) -> Tensor:
        if not self.training or not self.rate:
            return sequences
        return sequences * keep_mask(sequences[:, :1], self.rate)


def set_dropout(network: nn.Module, rate: float) -> None:
    for module in network.modules():
        if isinstance(module, SequenceDropout):
            module.rate = rate
