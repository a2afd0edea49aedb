"""What every graph decoder starts from: the states of words, and the vectors of nodes on them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import UsageError
from ..nn.dropout import SequenceDropout
from ..nn.embedding import WordEmbedding
from ..nn.encoders import BidirectionalEncoder
from ..nn.settings import NetworkSettings
from .inventory import Inventory
from .lexicon import Options, frame_features
from .particles import mark_particles

_LEXICON_ROWS = 4096
_LEXICON_WIDTH = 64


@dataclass(frozen=True)
class Settings(NetworkSettings):
    node_width: int
    # Saved weights that do not name these have neither.
    attention_heads: int = field(default=0, kw_only=True)
    particle_window: int = field(default=0, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.node_width % 2:
            raise UsageError(f"node_width must be even, not {self.node_width}")


class Encoding(NamedTuple):
    sentences: Sequence[Sequence[str]]  # normalised
    options: Sequence[Sequence[Options]]
    states: Tensor  # [sentences, words, width]
    lengths: Tensor
    allowed: Tensor  # [sentences × words, labels]: which labels the lexicon gives each word


class FeatureBags(nn.Module):
    """Embeds any number of hashed features at each place."""

    def __init__(self, rows: int, width: int) -> None:
        super().__init__()
        self.table = nn.Parameter(0.05 * torch.randn(rows, width))

    def forward(self, bags: Sequence[Sequence[int]]) -> Tensor:
        sizes = np.fromiter(map(len, bags), np.int64, len(bags))
        rows = np.fromiter(chain.from_iterable(bags), np.int64) % len(self.table)
        scales = (4 / np.sqrt(sizes.clip(min=1))).astype(np.float32)[:, None]
        ids, offsets, factors = (
            torch.as_tensor(array, device=self.table.device)
            for array in (rows, np.cumsum(sizes) - sizes, scales)
        )
        return factors * nn.functional.embedding_bag(ids, self.table, offsets, mode="sum")


class WordEncoder(nn.Module):
    def __init__(
        self, settings: Settings, words: Sequence[str], inventory: Inventory, vector_width: int
    ) -> None:
        super().__init__()
        self.inventory = inventory
        self.vector_width = vector_width
        self.embedding = WordEmbedding.for_settings(words, settings)
        self.lexical = FeatureBags(_LEXICON_ROWS, _LEXICON_WIDTH)
        self.dropout = SequenceDropout()
        input_width = self.embedding.width + _LEXICON_WIDTH + vector_width
        self.encoder = BidirectionalEncoder(
            input_width, 2 * settings.width, settings.depth, settings.attention_heads
        )
        self.width = 2 * settings.width
        self.particle_window = settings.particle_window
        self._is_open = np.array([inventory.is_open(label) for label in inventory.labels])

    def forward(
        self, sentences: Sequence[Sequence[str]], vectors: Sequence[Tensor] | None
    ) -> Encoding:
        embedded = self.embedding(sentences)
        count, size, _ = embedded.shape
        options = [
            mark_particles(words, self.inventory.lexicon.options(words), self.particle_window)
            for words in sentences
        ]
        padded = [
            entry for row in options for entry in [*row, *[Options({}, ())] * (size - len(row))]
        ]
        lexical = self.lexical([entry.features for entry in padded]).view(count, size, -1)
        parts = [embedded, self.dropout(lexical)]
        if vectors is not None:
            parts.append(nn.utils.rnn.pad_sequence(list(vectors), batch_first=True))
        lengths = torch.tensor([len(words) for words in sentences], device=embedded.device)
        states = self.encoder(torch.cat(parts, dim=-1), lengths)

        ids, width = self.inventory.label_ids, len(self._is_open)
        allowed = np.tile(self._is_open, (len(padded), 1))
        allowed.flat[
            [row * width + ids[label] for row, entry in enumerate(padded) for label in entry[0]]
        ] = True
        return Encoding(
            sentences, options, states, lengths, torch.as_tensor(allowed, device=states.device)
        )


class LabelScorer(nn.Module):
    """Scores a node's label among those that its word allows.

    Labels with one part of speech share a vector, so a sense that only the SEM-I has can be chosen.
    """

    groups: Tensor

    def __init__(self, labels: Sequence[str], width: int) -> None:
        super().__init__()
        kinds = ["_".join(label.split("_")[:3]) if label[:1] == "_" else "" for label in labels]
        names, groups = np.unique(kinds, return_inverse=True)
        self.register_buffer("groups", torch.as_tensor(groups), persistent=False)
        self.own = nn.Linear(width, len(labels))
        self.shared = nn.Linear(width, len(names), bias=False)

    def forward(self, hidden: Tensor, allowed: Tensor) -> Tensor:
        weight = self.own.weight + self.shared.weight.index_select(0, self.groups)
        return nn.functional.linear(hidden, weight, self.own.bias).masked_fill(~allowed, -1e4)


class NodeEmbedding(nn.Module):
    """What a node adds to its word's state: its label, and its predicate's argument frames."""

    def __init__(self, inventory: Inventory, width: int) -> None:
        super().__init__()
        self.frames = inventory.lexicon.frames
        self.labels = nn.Parameter(0.05 * torch.randn(len(inventory.labels), width))
        self.arguments = FeatureBags(_LEXICON_ROWS // 16, width)

    def forward(self, labels: Tensor, predicates: Sequence[str]) -> Tensor:
        """[nodes, width]"""
        frames: Tensor = self.arguments(
            [frame_features(self.frames.get(p, "")) for p in predicates]
        )
        return 4 * nn.functional.embedding(labels, self.labels) + frames
