"""Word vectors for any string: one for the word if it is known, and one for its spelling."""

from __future__ import annotations

import re
import zlib
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn

from .dropout import SequenceDropout, keep_mask
from .settings import NetworkSettings

_PREFIX_LENGTHS = (1, 2, 3, 4)
_SUFFIX_LENGTHS = (1, 2, 3, 4, 5)
_FEATURE_COUNT = len(_PREFIX_LENGTHS) + len(_SUFFIX_LENGTHS) + 1
_LONG_RUN = re.compile(r"(.)\1{2,}")
# Only a word's ends matter to its features, which bounds the cache's memory.
_END_LENGTH = 16


def shape(word: str) -> str:
    """The word's pattern of capitals, small letters and digits.

    >>> shape("McDonald's"), shape("1,000")
    ("XxXxx'x", 'd,dd')
    """
    kinds = (
        "d" if c.isdigit() else "X" if c.isupper() else "x" if c.isalpha() else c for c in word
    )
    return _LONG_RUN.sub(r"\1\1", "".join(kinds))


@lru_cache(maxsize=1 << 15)
def _hash_features(word: str) -> bytes:
    lower = word.lower()
    features = [f"p{n}{lower[:n]}" for n in _PREFIX_LENGTHS]
    features += [f"s{n}{lower[-n:]}" for n in _SUFFIX_LENGTHS]
    features.append(f"shape{shape(word)[:8]}")
    hashes = [zlib.crc32(feature.encode(errors="replace")) for feature in features]
    return np.array(hashes, dtype=np.uint32).tobytes()


def hash_features(words: Sequence[str]) -> np.ndarray:
    """Hashes of each word's affixes and shape: [words, features]."""
    ends = (w if len(w) <= 2 * _END_LENGTH else w[:_END_LENGTH] + w[-_END_LENGTH:] for w in words)
    hashes = np.frombuffer(b"".join(map(_hash_features, ends)), dtype=np.uint32)
    return hashes.reshape(len(words), _FEATURE_COUNT).astype(np.int64)


def number_types(sentences: Sequence[Sequence[str]]) -> tuple[list[str], np.ndarray]:
    """The distinct words, and each position's number among them: [sentences, longest]."""
    types: dict[str, int] = {}
    type_ids = np.zeros((len(sentences), max(map(len, sentences))), dtype=np.int64)
    for row, words in zip(type_ids, sentences, strict=True):
        row[: len(words)] = [types.setdefault(word, len(types)) for word in words]
    return list(types), type_ids


class WordEmbedding(nn.Module):
    """Embeds normalised words. `index` gives each known lower-case form its row."""

    def __init__(
        self, index: Mapping[str, int], *, word_width: int, feature_width: int, feature_rows: int
    ) -> None:
        super().__init__()
        self.index = index
        self.width = word_width + feature_width
        # The last row stands for every unknown word.
        self.words = nn.Parameter(torch.empty(len(index) + 1, word_width))
        self.features = nn.Parameter(torch.empty(feature_rows, feature_width))
        self.dropout = SequenceDropout()
        nn.init.normal_(self.words, std=0.1)
        nn.init.normal_(self.features, std=0.04)

    @classmethod
    def for_settings(cls, words: Sequence[str], settings: NetworkSettings) -> WordEmbedding:
        return cls(
            {word: index for index, word in enumerate(words)},
            word_width=settings.word_width,
            feature_width=settings.feature_width,
            feature_rows=settings.feature_rows,
        )

    def forward(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        """[sentences, longest, width]; what lies past a sentence's end is arbitrary."""
        return self.embed(*number_types(sentences))

    def embed(self, types: list[str], type_ids: np.ndarray) -> Tensor:
        device = self.words.device
        tokens = torch.as_tensor(type_ids, device=device)

        unknown = len(self.index)
        rows = [self.index.get(word.lower(), unknown) for word in types]
        word_rows = torch.tensor(rows, device=device)[tokens]
        feature_rows = torch.as_tensor(hash_features(types), device=device)
        spellings = nn.functional.embedding_bag(
            feature_rows % len(self.features), self.features, mode="sum"
        )
        features = nn.functional.embedding(tokens, spellings)
        if self.training:
            # Hiding either half at random teaches the model to manage with the other.
            hidden = keep_mask(features[..., 0], self.dropout.rate * 0.6) == 0
            word_rows = word_rows.masked_fill(hidden, unknown)
            features = features * keep_mask(features[..., :1], self.dropout.rate * 0.3)
        words_part = self.look_up(word_rows)
        # The tables stay small so that they can double as output weights.
        embedded: Tensor = self.dropout(4.0 * torch.cat([words_part, features], dim=-1))
        return embedded

    def look_up(self, rows: Tensor) -> Tensor:
        return nn.functional.embedding(rows, self.words)
