"""Xu's LSTM model (2016), which reads a derivation as it is built.

Each action pushes onto four LSTM stacks: the new top's head word, its category, that word's part of
speech, and the action itself. Nothing is popped, so their states sum up the whole history. Those,
the next word, and the ends and heads of the top two items decide the next action.

Probabilities are normalised over all actions, legal or not. A state with only one way on is then
not rewarded for it, and a derivation's probability does not depend on the search that found it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..nn.dropout import SequenceDropout
from ..nn.encoders import LSTMLayer, Memory
from ..nn.scorers import Projection
from .beam import Scorer
from .grammar import SHIFT, Grammar, Step
from .model import CCGModel, Encoding, Settings
from .transitions import NO_WORD, Views, replay

_STACKS = 4
_SEEN_WORDS, _SEEN_CATEGORIES = 7, 3  # as `Views` has them


@dataclass(frozen=True)
class LSTMSettings(Settings):
    stack_width: int


class _Words(NamedTuple):
    """What each word brings to a state. Rows are flat, and a sentence's first is for no word."""

    pushed: Tensor  # for the stack of words
    tags: Tensor
    shares: Tensor  # of the hidden layer: a row for each word and each of its `_SEEN_WORDS` parts
    supertags: Tensor
    stride: int

    def rows(self, sentences: np.ndarray, positions: np.ndarray) -> np.ndarray:
        return sentences * self.stride + positions - NO_WORD


class LSTMModel(CCGModel):
    kind = "lstm_shift_reduce"
    settings_class = LSTMSettings

    def __init__(
        self, settings: LSTMSettings, words: Sequence[str], grammar: Grammar, vector_width: int
    ) -> None:
        super().__init__(settings, words, grammar, vector_width)
        width, small = settings.scorer_width, settings.stack_width
        self.word = Projection(2 * settings.width, width)
        self.pushed_word = nn.Linear(width, small)
        self.word_shares = nn.Linear(width, _SEEN_WORDS * width, bias=False)

        def table(rows: int, columns: int, deviation: float = 0.1) -> nn.Parameter:
            return nn.Parameter(deviation * torch.randn(rows, columns))

        self.no_word = table(1, width)
        self.pushed_categories = table(len(grammar.categories), small)
        self.pushed_tags = table(len(grammar.tags), small)
        self.pushed_actions = table(len(grammar.actions), small)
        self.category_shares = table(_SEEN_CATEGORIES * len(grammar.categories), width, 0.02)
        self.stacks = nn.ModuleList(LSTMLayer(small, small) for _ in range(_STACKS))
        self.hidden = nn.Linear(_STACKS * small + len(grammar.actions), width)
        self.dropout = SequenceDropout()
        self.actions = nn.Linear(width, len(grammar.actions))
        # It corrects the supertagger's scores.
        self.shifts = nn.Linear(width, grammar.lexical_count, bias=False)
        nn.init.zeros_(self.shifts.weight)

    def _prepare(self, encoding: Encoding) -> _Words:
        words = self.word(encoding.states)
        words = torch.cat([self.no_word.expand(len(words), 1, -1), words], dim=1)
        return _Words(
            self.pushed_word(words).flatten(end_dim=1),
            nn.functional.pad(encoding.tags.argmax(-1), (1, 0)).flatten(),
            self.word_shares(words).view(-1, words.shape[-1]),
            nn.functional.pad(encoding.supertags, (0, 0, 1, 0)).flatten(end_dim=1),
            words.shape[1],
        )

    def _read(
        self,
        words: _Words,
        sentences: np.ndarray,
        views: Views,
        count: int,
        memories: Sequence[Memory | None] = (None,) * _STACKS,
    ) -> tuple[Tensor, list[Memory]]:
        """The hidden layer of each state. The states are `count` sequences, end to end."""
        rows = words.rows(sentences[:, None], views.words)
        heads, top, action, word_parts, category_parts, is_legal = (
            torch.as_tensor(array, device=self.device)
            for array in (
                rows[:, 1],
                views.categories[:, 0],
                views.action,
                rows * _SEEN_WORDS + np.arange(_SEEN_WORDS),
                views.categories * _SEEN_CATEGORIES + np.arange(_SEEN_CATEGORIES),
                views.results > 0,
            )
        )
        pushed = (
            words.pushed.index_select(0, heads),
            4 * self.pushed_categories.index_select(0, top),
            4 * self.pushed_tags.index_select(0, words.tags[heads]),
            4 * self.pushed_actions.index_select(0, action),
        )
        read = [
            stack(inputs.view(count, -1, inputs.shape[1]), memory)
            for stack, inputs, memory in zip(self.stacks, pushed, memories, strict=True)
        ]
        history = [states.flatten(end_dim=1) for states, _ in read]
        hidden = self.hidden(torch.cat([*history, is_legal.to(history[0].dtype)], dim=1))
        hidden = hidden + nn.functional.embedding_bag(word_parts, words.shares, mode="sum")
        hidden = hidden + 4 * nn.functional.embedding_bag(
            category_parts, self.category_shares, mode="sum"
        )
        hidden = self.dropout(hidden.relu().view(count, -1, hidden.shape[1]))
        return hidden.flatten(end_dim=1), [memory for _, memory in read]

    def _shift_log_probs(self, words: _Words, hidden: Tensor, rows: np.ndarray) -> Tensor:
        proposed = words.supertags.index_select(0, torch.as_tensor(rows, device=self.device))
        return torch.addmm(proposed, hidden, self.shifts.weight.T).log_softmax(1)

    def scorer(self, encoding: Encoding) -> Scorer:
        words = self._prepare(encoding)
        memories: list[Memory] = []

        def score(
            sentences: np.ndarray, parents: np.ndarray | None, views: Views, shifts: np.ndarray
        ) -> tuple[np.ndarray, np.ndarray]:
            before: Sequence[Memory | None] = (None,) * _STACKS
            if parents is not None:
                kept = torch.as_tensor(parents, device=self.device)
                before = [(h.index_select(1, kept), c.index_select(1, kept)) for h, c in memories]
            hidden, memories[:] = self._read(words, sentences, views, len(sentences), before)
            by_category = self._shift_log_probs(
                words, hidden, words.rows(sentences, views.words[:, 0])
            )
            by_shift = by_category.gather(1, torch.as_tensor(shifts, device=self.device))
            return self.actions(hidden).log_softmax(1).cpu().numpy(), by_shift.cpu().numpy()

        return score

    def score_sequences(
        self, encoding: Encoding, sentences: Sequence[int], sequences: Sequence[Sequence[Step]]
    ) -> Tensor:
        words, count = self._prepare(encoding), len(sequences)
        views, steps = replay(self.grammar, sequences, encoding.lengths[list(sentences)])
        owners = np.repeat(sentences, steps.shape[1])
        hidden, _ = self._read(words, owners, views, count)

        shifts = np.flatnonzero(steps[..., 0] == SHIFT)
        rows = words.rows(owners[shifts], views.words[shifts, 0])
        places = torch.as_tensor(shifts, device=self.device)
        actions, categories = torch.as_tensor(steps, device=self.device).flatten(end_dim=1).T
        costs = nn.functional.cross_entropy(
            self.actions(hidden), actions, ignore_index=-1, reduction="none"
        )
        by_category = self._shift_log_probs(words, hidden.index_select(0, places), rows)
        chosen = by_category.gather(1, categories[places, None])[:, 0]
        return (-costs).index_add(0, places, chosen).view(count, -1).sum(1)
