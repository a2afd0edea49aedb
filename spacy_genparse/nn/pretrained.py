"""Starting a word table from pretrained vectors, which the trained network then does without."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from .embedding import WordEmbedding
from .network import N

WordVectors = Mapping[str, np.ndarray]  # by normalised lower-case word


class PretrainedEmbedding(WordEmbedding):
    """A word's vector is a learnt projection of its pretrained one, plus a row of its own.

    Only `learnt` words have such a row, so rare words teach the projection what unseen ones need.
    The sum is what is saved, and it loads as a plain `WordEmbedding`.
    """

    vectors: Tensor
    has_own_row: Tensor

    def __init__(self, plain: WordEmbedding, vectors: WordVectors, learnt: Collection[str]) -> None:
        word_width, (feature_rows, feature_width) = plain.words.shape[1], plain.features.shape
        super().__init__(
            plain.index,
            word_width=word_width,
            feature_width=feature_width,
            feature_rows=feature_rows,
        )
        known = [word for word in self.index if word in vectors]
        found = torch.as_tensor(np.stack([vectors[word] for word in known])).float()
        table = found.new_zeros(len(self.words), found.shape[1])
        table[self._rows(known)] = nn.functional.normalize(found - found.mean(0), dim=1)
        has_own_row = table.new_zeros(len(table), 1)
        has_own_row[[*self._rows(learnt), -1]] = 1
        self.register_buffer("vectors", table, persistent=False)
        self.register_buffer("has_own_row", has_own_row, persistent=False)
        self.projection = nn.Parameter(0.1 * torch.randn(table.shape[1], word_width))
        nn.init.normal_(self.words, std=0.02)

    def _rows(self, words: Iterable[str]) -> list[int]:
        return [self.index[word] for word in words]

    def look_up(self, rows: Tensor) -> Tensor:
        types, copies = rows.unique(return_inverse=True)
        own = super().look_up(types) * self.has_own_row[types]
        return nn.functional.embedding(copies, own + self.vectors[types] @ self.projection)

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        every_row = torch.arange(len(self.words), device=self.words.device)
        destination[f"{prefix}words"] = self.look_up(every_row).detach()
        destination[f"{prefix}features"] = self.features.detach()


def with_words(
    build: Callable[[list[str]], N],
    sentences: Iterable[Sequence[str]],
    min_count: int,
    vectors: WordVectors,
) -> N:
    """Build a network that knows the sentences' frequent words, and every word of `vectors`."""
    counts = Counter(word.lower() for words in sentences for word in words)
    learnt = [word for word, count in counts.items() if count >= min_count]
    network = build(sorted({*learnt, *vectors}))
    for module in list(network.modules()) if vectors else ():
        for name, child in module.named_children():
            if isinstance(child, WordEmbedding):
                setattr(module, name, PretrainedEmbedding(child, vectors, learnt))
    return network
