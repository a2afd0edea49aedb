"""Incremental parsing: each word adds one encoder step and one column of the chart."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from ...errors import UsageError, check_count
from ...markers import Marker
from ...nn.encoders import Memory
from ...nn.normalize import normalize
from ..arc_hybrid import from_positions
from ..chart import trace
from ..chart.scores import to_numpy
from ..inventory import Inventory
from ..model import MAX_EXACT_LENGTH, Arc, Prefix
from .generator import Generator, Projections, arc_positions


class _Chart(NamedTuple):
    """Square tables, as `chart.compiled` describes them."""

    shift: np.ndarray
    reduce: np.ndarray
    word: np.ndarray
    left: np.ndarray
    right: np.ndarray
    pushed: np.ndarray
    tops: np.ndarray
    best: np.ndarray
    splits: np.ndarray

    def grown(self) -> _Chart:
        """A copy with room for one more position."""
        size = len(self.shift) + 1
        tables = [np.zeros((size, size), table.dtype) for table in self]
        for new, old in zip(tables, self, strict=True):
            new[:-1, :-1] = old
        return _Chart(*tables)


@dataclass(frozen=True, repr=False, eq=False)
class ChartPrefix(Prefix):
    """The last word is in the buffer, and the chart is filled up to its column."""

    _generator: Generator
    _inventory: Inventory
    _words: tuple[str | Marker, ...]
    _log_prob: float
    _memory: tuple[Memory, ...]
    _states: Tensor  # [root and words, width]
    _projections: Projections
    _chart: _Chart

    @classmethod
    @torch.no_grad()
    def empty(cls, generator: Generator, inventory: Inventory) -> ChartPrefix:
        states = generator.root.detach()[None]
        tables = {name: np.zeros((1, 1)) for name in _Chart._fields}
        tables.update(tops=np.ones((1, 1)), splits=np.zeros((1, 1), dtype=np.int64))
        projections = generator.project(states)
        return cls(generator, inventory, (), 0.0, (), states, projections, _Chart(**tables))

    @property
    def words(self) -> tuple[str | Marker, ...]:
        return self._words

    @property
    def log_prob(self) -> float:
        return self._log_prob

    @torch.no_grad()
    def extend(self, word: str | Marker) -> ChartPrefix:
        from ..chart import compiled  # numba is slow to import

        word = getattr(word, "text", word)  # of a token
        if not isinstance(word, str | Marker):
            raise UsageError(f"a word must be a string or a marker, not {type(word).__name__}")
        seen = normalize(word) if isinstance(word, str) else word
        if not seen:
            return self
        ends = word is Marker.END_OF_SENTENCE
        buffer = len(self._words)
        if self.is_finished:
            raise UsageError("the sentence has ended; start a new prefix")
        if ends and not buffer:
            raise UsageError("a sentence cannot end before its first word")
        if not ends and buffer >= MAX_EXACT_LENGTH:
            raise UsageError(f"a prefix holds at most {MAX_EXACT_LENGTH} words")

        chart = self._chart.grown()
        chart.word[: max(buffer, 1), buffer] = self._word_log_probs(seen)
        # An unknown word without a spelling is read as the empty string.
        longer = self if ends else self._read(seen if isinstance(seen, str) else "", chart)
        log_probs = np.zeros(buffer + 2)
        compiled.sum_columns(
            buffer, buffer + 2, chart.shift, chart.reduce, chart.word, chart.pushed, chart.tops,
            log_probs,
        )  # fmt: skip
        compiled.best_columns(
            buffer + 1, buffer + 2, buffer + 1 if ends else -1, chart.shift + chart.word,
            chart.reduce, chart.left, chart.right, np.zeros_like(chart.left), 1.0, chart.best,
            chart.splits,
        )  # fmt: skip
        log_prob = self._log_prob + log_probs.item(buffer)
        return replace(longer, _words=(*self._words, word), _log_prob=log_prob, _chart=chart)

    def _word_log_probs(self, word: str | Marker) -> np.ndarray:
        """Under each stack top."""
        buffer = len(self._words)
        tops = np.arange(max(buffer, 1))
        log_probs = self._generator.word_log_probs(
            self._states,
            self._projections,
            self._generator.words.targets([word]),
            tops,
            np.full_like(tops, buffer),
            np.zeros_like(tops),
        )
        return to_numpy(log_probs)

    def _read(self, word: str, chart: _Chart) -> ChartPrefix:
        """Encode one more word, and write its action scores into the last column of `chart`."""
        generator = self._generator
        state, memory = generator.encoder(generator.embedding([[word]]), self._memory)
        projections = Projections(
            *map(torch.cat, zip(self._projections, generator.project(state), strict=True))
        )
        buffer = len(self._states)
        tops = torch.arange(buffer, device=state.device)
        scores = generator.action_scores(projections, tops, torch.full_like(tops, buffer))
        odds, left, right = scores.double().cpu().T
        chart.shift[1:-1, -1] = logsigmoid(-odds[1:]).numpy()
        chart.reduce[:-1, -1] = logsigmoid(odds).numpy()
        chart.left[:-1, -1], chart.right[:-1, -1] = left.numpy(), right.numpy()
        states = torch.cat([self._states, state[0]])
        return replace(self, _memory=memory, _states=states, _projections=projections)

    @property
    @torch.no_grad()
    def arcs(self) -> list[Arc]:
        buffer = len(self._words)
        if not buffer:
            return []
        stack = [0] if self.is_finished else self._best_stack()
        # Words that are still open get the root for now, so that the rest can be labelled.
        positions = []
        for below, above in zip(stack, [*stack[1:], buffer], strict=True):
            positions += [*trace(self._chart.splits, below, above), 0]
        heads = from_positions(positions[: len(self._states) - 1])
        scores = self._generator.label_scores(
            self._states[None], *arc_positions([heads], self._states.device)
        )
        lowered, labels = self._inventory.decode_arcs(heads, scores[0].argmax(-1).tolist())
        return [
            Arc(head, word, label)
            for word, (head, label) in enumerate(zip(lowered, labels, strict=True))
            if head != word or self.is_finished
        ]

    def _best_stack(self) -> list[int]:
        """The stack of the best derivation that is ready to shift the last word."""
        chart = self._chart
        scores, below = [0.0], [0]
        for j in range(1, len(self._words) + 1):
            options = scores + chart.best[:j, j] + chart.shift[:j, j] + chart.word[:j, j]
            scores.append(options.max())
            below.append(int(options.argmax()))
        stack = [below[-1]]
        while stack[-1]:
            stack.append(below[stack[-1]])
        return stack[::-1]

    @torch.no_grad()
    def next_words(self, k: int | None = None) -> list[tuple[str | Marker, float]]:
        if k is not None:
            check_count("k", k)
        if self.is_finished:
            return []
        buffer = len(self._words)
        posterior = self._chart.tops[: max(buffer, 1), buffer]
        probs = self._outcome_probs(np.arange(len(posterior)), posterior)[0]
        possible = np.flatnonzero(probs)
        best = possible[np.argsort(-probs[possible], kind="stable")[:k]]
        outcomes = self._generator.words.vocabulary.outcomes
        return [(outcomes[i], p) for i, p in zip(best.tolist(), probs[best].tolist(), strict=True)]

    def _outcome_probs(
        self, tops: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The probabilities of the vocabulary's outcomes, and of its classes."""
        rows, shares = (torch.tensor(a, device=self._states.device) for a in (tops, weights))
        next_word = self._generator.next_word(
            self._states, self._projections, rows, shares, len(self._words)
        )
        return to_numpy(self._generator.outcome_probs(next_word)), to_numpy(next_word.classes)

    @torch.no_grad()
    def sample_sentence(self, random: np.random.Generator, max_length: int) -> list[str]:
        """Draw words until the sentence ends, or has `max_length` of them."""
        vocabulary = self._generator.words.vocabulary

        def draw(weights: np.ndarray) -> int:
            return int(random.choice(len(weights), p=weights / weights.sum()))

        state = self
        while (buffer := len(state.words)) < max_length:
            top = draw(state._chart.tops[: max(buffer, 1), buffer])
            probs, classes = state._outcome_probs(np.array([top]), np.ones(1))
            word = vocabulary.outcomes[draw(probs)]
            if word is Marker.END_OF_SENTENCE:
                break
            if word is Marker.UNKNOWN_WORD:
                word = vocabulary.spell_unknown(draw(classes[vocabulary.unknown_classes]), random)
            state = state.extend(word)
        return [str(word) for word in state.words]
