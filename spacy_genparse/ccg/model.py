"""What `ccg_parser` asks of a model, and what all share: encoder, taggers and grammar."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn

from ..nn.batching import pad
from ..nn.embedding import WordEmbedding
from ..nn.encoders import BidirectionalEncoder
from ..nn.network import Blueprint, Network
from ..nn.normalize import normalize
from ..nn.pretrained import WordVectors, with_words
from ..nn.scorers import Projection, label_loss
from ..nn.settings import NetworkSettings
from .beam import Scorer
from .derivation import Derivation
from .grammar import NO_CATEGORY, Grammar, Step
from .splitting import JOINER

MAX_LENGTH = 250  # the most words that a model takes at once


@dataclass(frozen=True)
class Settings(NetworkSettings):
    attention_heads: int


@dataclass(frozen=True, eq=False)
class GoldDerivation:
    """A sentence to learn from. A corpus of trees would fill the memory, so it keeps AUTO."""

    words: Sequence[str]
    auto: str

    def __len__(self) -> int:
        return len(self.words)

    def derivation(self) -> Derivation:
        return Derivation.from_auto(self.auto)


class Encoding(NamedTuple):
    lengths: np.ndarray
    states: Tensor  # [sentences, words, width]
    supertags: Tensor  # [sentences, words, lexical categories]: scores
    tags: Tensor  # [sentences, words, parts of speech]: scores


class _Targets(NamedTuple):
    supertags: np.ndarray
    tags: np.ndarray
    steps: np.ndarray | None  # None if the grammar cannot build the derivation


def _plain(word: str) -> str:
    """A treebank's `New~York` and a Doc's merged "New York" are one word."""
    return normalize(word.replace(JOINER, " ")) or word


class CCGModel(Network):
    """A subclass scores the transitions."""

    settings_class: ClassVar[type[Settings]]

    def __init__(
        self, settings: Any, words: Sequence[str], grammar: Grammar, vector_width: int
    ) -> None:
        super().__init__()
        self.settings = settings
        self.words = words
        self.grammar = grammar
        self.vector_width = vector_width
        self.embedding = WordEmbedding.for_settings(words, settings)
        width = 2 * settings.width
        self.encoder = BidirectionalEncoder(
            self.embedding.width + vector_width, width, settings.depth, settings.attention_heads
        )
        self.tagging = Projection(width, settings.scorer_width)
        self.supertagger = nn.Linear(settings.scorer_width, grammar.lexical_count)
        self.tagger = nn.Linear(settings.scorer_width, len(grammar.tags))
        self._tag_ids = {tag: i for i, tag in enumerate(grammar.tags)}
        self._targets: WeakKeyDictionary[GoldDerivation, _Targets] = WeakKeyDictionary()

    @classmethod
    def for_data(
        cls,
        gold: Sequence[GoldDerivation],
        settings: Any,
        vector_width: int,
        word_vectors: WordVectors | None = None,
    ) -> Self:
        # Repeating a sentence to give it weight must not make its rare words known.
        distinct = {item.auto: item for item in gold}.values()
        grammar = Grammar.fit(item.derivation() for item in distinct)
        return with_words(
            lambda words: cls(settings, words, grammar, vector_width),
            (list(map(_plain, item.words)) for item in distinct),
            settings.min_count,
            word_vectors or {},
        )

    @classmethod
    def from_blueprint(cls, blueprint: Blueprint) -> Self:
        data = dict(blueprint.data)
        settings, words, width = map(data.pop, ("settings", "words", "vector_width"))
        grammar = Grammar(data, blueprint.arrays["rules"])
        return cls(cls.settings_class(**settings), words, grammar, width)

    def blueprint(self) -> Blueprint:
        own = {"settings": asdict(self.settings), "vector_width": self.vector_width}
        data = {**self.grammar.data, **own, "words": self.words}
        return Blueprint(data, {"rules": self.grammar.table})

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.grammar.data["labels"])

    @abstractmethod
    def scorer(self, encoding: Encoding) -> Scorer:
        """For one beam search."""

    @abstractmethod
    def score_sequences(
        self, encoding: Encoding, sentences: Sequence[int], sequences: Sequence[Sequence[Step]]
    ) -> Tensor:
        """What a beam would give each sequence, which is for that row of `encoding`."""

    def encode(
        self, sentences: Sequence[Sequence[str]], vectors: Sequence[Tensor] | None
    ) -> Encoding:
        """Sentences are never empty."""
        inputs = self.embedding([list(map(_plain, words)) for words in sentences])
        if vectors is not None:
            padded = nn.utils.rnn.pad_sequence(list(vectors), batch_first=True)
            inputs = torch.cat([inputs, padded], dim=-1)
        lengths = np.array([len(words) for words in sentences])
        states = self.encoder(inputs, torch.as_tensor(lengths, device=self.device))
        hidden = self.tagging(states)
        supertags = self.supertagger(hidden)
        supertags[..., NO_CATEGORY] = -1e4
        return Encoding(lengths, states, supertags, self.tagger(hidden))

    def loss(self, gold: Sequence[GoldDerivation], vectors: Sequence[Tensor] | None) -> Tensor:
        """Cross-entropy. A derivation that the grammar lacks teaches only the taggers."""
        encoding = self.encode([item.words for item in gold], vectors)
        loss = self.tagging_loss(encoding, gold)
        steps = [self._find_targets(item).steps for item in gold]
        known = {i: sequence.tolist() for i, sequence in enumerate(steps) if sequence is not None}
        if known:
            loss = loss - self.score_sequences(encoding, list(known), list(known.values())).sum()
        return loss

    def tagging_loss(self, encoding: Encoding, gold: Sequence[GoldDerivation]) -> Tensor:
        supertags, tags, _ = zip(*map(self._find_targets, gold), strict=True)
        first, second = (
            label_loss(scores, torch.as_tensor(pad(rows, -1), device=self.device))
            for scores, rows in ((encoding.supertags, supertags), (encoding.tags, tags))
        )
        return first + second

    def _find_targets(self, gold: GoldDerivation) -> _Targets:
        if gold not in self._targets:
            grammar, derivation = self.grammar, gold.derivation()
            ids = np.array([grammar.category_ids.get(n.category, -1) for n in derivation.leaves])
            steps = grammar.oracle(derivation)
            self._targets[gold] = _Targets(
                np.where(ids < grammar.lexical_count, ids, -1),
                np.array([self._tag_ids.get(leaf.tag, -1) for leaf in derivation.leaves]),
                None if steps is None else np.array(steps, dtype=np.int16),
            )
        return self._targets[gold]
