"""What `genparser` asks of a model, and the results that it gets."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from torch import Tensor

from ..errors import check_count as check_count  # released under this module too
from ..markers import Marker
from ..nn.network import Network

Words = Sequence[str]

MAX_EXACT_LENGTH = 400  # the most words in one chart


@dataclass(frozen=True)
class Parse:
    """A sentence's analysis. A part of speech is "" if the model has no tagger."""

    words: list[str]
    heads: list[int]
    labels: list[str]
    pos: list[str]
    tags: list[str]
    log_probs: list[float]  # of each word given the earlier ones, and then of the end
    in_pieces: bool = False


@dataclass(frozen=True)
class RankedTree:
    """One of a sentence's best trees."""

    heads: list[int]
    labels: list[str]
    log_prob: float  # of its best derivation, given the sentence


@dataclass(frozen=True)
class Measures:
    """What the parser expected before a word. Surprisals and entropies are in bits."""

    surprisal: float = 0.0
    syntactic_surprisal: float = 0.0
    lexical_surprisal: float = 0.0
    next_word_entropy: float = 0.0
    stack_entropy: float = 0.0
    stack_depth: float = 0.0
    unknown: bool = False


class Arc(NamedTuple):
    head: int
    dependent: int
    label: str


class Prefix(ABC):
    """The beginning of a sentence. It never changes: `extend` returns a new one."""

    @property
    @abstractmethod
    def words(self) -> tuple[str | Marker, ...]: ...

    @property
    @abstractmethod
    def log_prob(self) -> float:
        """The natural log probability that a sentence begins so."""

    @property
    @abstractmethod
    def arcs(self) -> list[Arc]:
        """The arcs of the best generative derivation so far. Later words may revise them."""

    @abstractmethod
    def extend(self, word: str | Marker) -> Prefix:
        """The prefix with one more word."""

    @abstractmethod
    def next_words(self, k: int | None = None) -> list[tuple[str | Marker, float]]:
        """The `k` likeliest next words and their probabilities. All of them sum to 1."""

    @property
    def is_finished(self) -> bool:
        return self.words[-1:] == (Marker.END_OF_SENTENCE,)

    def __repr__(self) -> str:
        return f"Prefix({list(self.words)}, log_prob={self.log_prob:.3f})"


class DependencyModel(Network):
    """Sentences are never empty. `vectors` are outside word vectors, [words, width] each."""

    @abstractmethod
    def parse(
        self, sentences: Sequence[Words], vectors: Sequence[Tensor] | None, *, lookahead: bool
    ) -> list[Parse]: ...

    @abstractmethod
    def n_best(
        self, words: Words, vectors: Tensor | None, k: int, *, lookahead: bool
    ) -> list[RankedTree]: ...

    @abstractmethod
    def head_probs(self, words: Words, vectors: Tensor | None, *, lookahead: bool) -> np.ndarray:
        """[dependent, head], with the root on the diagonal."""

    @abstractmethod
    def measures(self, words: Words) -> list[Measures]: ...

    @abstractmethod
    def prefix(self) -> Prefix:
        """The empty prefix."""

    @abstractmethod
    def sample(
        self, n: int, words: Words, random: np.random.Generator, *, max_length: int
    ) -> list[Parse]:
        """Sentences that begin with `words`, with trees, drawn from the generative model."""
