"""The generative model: p(words, derivation). Nothing here may see a later word.

Every decision depends on two encoder states, those of the stack top and the buffer. Each
state is projected once, and a pair of positions only adds two projections.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from ...markers import Marker
from ...nn.batching import pad
from ...nn.dropout import SequenceDropout
from ...nn.embedding import WordEmbedding, number_types
from ...nn.encoders import CausalEncoder, prepend, select
from ...nn.scorers import PairLabeller
from ...nn.vocabulary import END_CLASS, TagPair, Vocabulary
from ...nn.word_softmax import Targets, WordSoftmax
from ..arc_hybrid import Action, Step, to_positions
from ..chart.scores import Transitions
from ..model import Words
from ..trees import subtree_ends
from .settings import Settings

_PAIRS_AT_ONCE = 512  # few enough for their hidden layer to stay in the processor's cache
_GPU_PAIRS_AT_ONCE = 1 << 17


class Encoding(NamedTuple):
    sentences: Sequence[Words]
    embedded: Tensor  # [sentences, words, width]
    type_ids: np.ndarray  # [sentences, words]: the same for the same word
    states: Tensor  # [sentences, root and words, width]

    @property
    def lengths(self) -> list[int]:
        return [len(words) for words in self.sentences]

    def packed(self) -> tuple[Tensor, np.ndarray]:
        """The states without padding, [positions, width], and the row of each sentence's root."""
        sizes = np.array(self.lengths) + 1
        rows = np.flatnonzero(np.arange(self.states.shape[1]) < sizes[:, None])
        flat = self.states.flatten(end_dim=1)
        return flat.index_select(
            0, torch.as_tensor(rows, device=flat.device)
        ), sizes.cumsum() - sizes


class Projections(NamedTuple):
    """Each position's share of the pair layers: [positions, width], sentence after sentence."""

    action_top: Tensor
    action_buffer: Tensor
    word_top: Tensor
    word_buffer: Tensor


class NextWord(NamedTuple):
    """The distribution of the next word, in float64."""

    classes: Tensor
    entries: Tensor  # [forms, casings]


class Generator(nn.Module):
    def __init__(self, settings: Settings, vocabulary: Vocabulary, relation_count: int) -> None:
        super().__init__()
        width = settings.width
        self.embedding = WordEmbedding(
            vocabulary.form_index,
            word_width=settings.word_width,
            feature_width=settings.feature_width,
            feature_rows=settings.feature_rows,
        )
        self.encoder = CausalEncoder(self.embedding.width, width, settings.depth)
        self.root = nn.Parameter(0.1 * torch.randn(width))
        self.end = nn.Parameter(0.1 * torch.randn(width))
        self._widths = [width, width, settings.word_width, settings.word_width]
        self.projection = nn.Linear(width, sum(self._widths))
        self.dropout = SequenceDropout()
        self.actions = nn.Linear(width, 3)  # reduce, left, right
        self.words = WordSoftmax(vocabulary, width=settings.word_width, state_width=width)
        self.labeller = PairLabeller(width, 2 * width, settings.scorer_width, relation_count)

    def encode(self, sentences: Sequence[Words]) -> Encoding:
        types, type_ids = number_types(sentences)
        embedded = self.embedding.embed(types, type_ids)
        lengths = torch.tensor([len(words) for words in sentences], device=embedded.device)
        states = self.encoder.read(embedded, lengths, type_ids)
        return Encoding(sentences, embedded, type_ids, prepend(self.root, states))

    def project(self, states: Tensor) -> Projections:
        parts = self.projection(states).flatten(end_dim=-2).split(self._widths, dim=-1)
        return Projections(*(part.contiguous() for part in parts))

    def action_scores(self, projections: Projections, tops: Tensor, buffers: Tensor) -> Tensor:
        """[pairs, 3]: the odds of reducing, and the scores of a left and a right arc."""
        at_once = _PAIRS_AT_ONCE if tops.is_cpu and not self.training else _GPU_PAIRS_AT_ONCE
        scores = []
        for top, buffer in zip(tops.split(at_once), buffers.split(at_once), strict=True):
            hidden = projections.action_top.index_select(0, top)
            hidden += projections.action_buffer.index_select(0, buffer)
            scores.append(self.actions(self._drop(hidden.relu_())))
        return torch.cat(scores)

    def word_contexts(self, projections: Projections, tops: Tensor, buffers: Tensor) -> Tensor:
        hidden = projections.word_top.index_select(0, tops)
        hidden += projections.word_buffer.index_select(0, buffers)
        if hidden.requires_grad:
            return self._drop(hidden.tanh_())
        # The same function: on a CPU, torch's sigmoid is over three times as fast as its tanh.
        return self._drop(hidden.mul_(2).sigmoid_().mul_(2).sub_(1))

    def _drop(self, pairs: Tensor) -> Tensor:
        if not self.training:
            return pairs
        dropped: Tensor = self.dropout(pairs[:, None])
        return dropped[:, 0]

    def word_log_probs(
        self,
        states: Tensor,
        projections: Projections,
        targets: Targets,
        tops: np.ndarray,
        buffers: np.ndarray,
        target_rows: np.ndarray,
    ) -> Tensor:
        """For each pair of positions, the log probability of the target in its `target_rows`."""
        device = states.device
        top_rows, buffer_rows = (torch.as_tensor(rows, device=device) for rows in (tops, buffers))
        log_probs = self.words.log_probs(
            lambda pairs: self.word_contexts(projections, top_rows[pairs], buffer_rows[pairs]),
            self.embedding.words,
            targets,
            target_rows,
            may_end=tops != buffers,  # they are equal only before the first word
        )
        # Casing ignores the stack, so it is scored once for each target.
        state_rows = np.zeros(len(targets.forms), dtype=np.int64)
        state_rows[target_rows] = buffers
        known = np.flatnonzero(targets.forms >= 0)
        places, rows, forms, casings, pair_targets = (
            torch.as_tensor(array, device=device)
            for array in (
                known,
                state_rows[known],
                targets.forms[known],
                targets.casings[known],
                target_rows,
            )
        )
        by_casing = self.words.casing_log_probs(
            states.index_select(0, rows), self.embedding.words, forms
        )
        casing = states.new_zeros(len(targets.forms))
        casing[places] = by_casing.gather(1, casings[:, None])[:, 0]
        return log_probs + casing[pair_targets]

    def targets(self, encoding: Encoding, tags: Sequence[Sequence[TagPair]] | None) -> Targets:
        """What each position generates: row for row with the packed states."""
        words: list[str | Marker] = []
        for sentence in encoding.sentences:
            words += [*sentence, Marker.END_OF_SENTENCE]
        if tags is None:
            return self.words.targets(words)
        return self.words.targets(words, [tag for row in tags for tag in [*row, ("", "")]])

    def transitions(self, encoding: Encoding, targets: Targets | None = None) -> Transitions:
        """Score every pair of positions, for the chart."""
        states, starts = encoding.packed()
        count, size, _ = encoding.states.shape
        is_pair = np.triu(np.ones((size, size), dtype=bool), 1)
        is_pair[0, 0] = True
        in_sentence = np.arange(size) <= np.array(encoding.lengths)[:, None]
        sentence, top, buffer = np.nonzero(is_pair & in_sentence[:, None])
        tops, buffers = starts[sentence] + top, starts[sentence] + buffer

        projections = self.project(states)
        targets = self.targets(encoding, None) if targets is None else targets
        word = self.word_log_probs(states, projections, targets, tops, buffers, buffers)
        cells = (sentence * (size + 1) + top) * (size + 1) + buffer
        top_rows, buffer_rows, cell_rows, can_reduce = (
            torch.as_tensor(array, device=states.device)
            for array in (tops, buffers, cells, top > 0)
        )
        odds, left, right = self.action_scores(projections, top_rows, buffer_rows).double().T
        by_pair = [logsigmoid(-odds) * can_reduce, logsigmoid(odds), word, left, right]
        tables = word.new_zeros(len(by_pair), count * (size + 1) ** 2)
        tables[:, cell_rows] = torch.stack(by_pair)
        return Transitions(*tables.view(-1, count, size + 1, size + 1))

    def derivation_log_prob(
        self, encoding: Encoding, targets: Targets, derivations: Sequence[Sequence[Step]]
    ) -> Tensor:
        """The summed log probability of the words with the given derivations."""
        states, starts = encoding.packed()
        steps = np.array([step for derivation in derivations for step in derivation])
        offsets = np.repeat(starts, [len(derivation) for derivation in derivations])
        below, top, buffer = steps[:, :3].T + offsets
        shifts = steps[:, 3] == Action.SHIFT
        is_free = steps[:, 1] > 0
        has_direction = ~shifts & (steps[:, 0] > 0)

        projections = self.project(states)

        def scores(tops: np.ndarray, buffers: np.ndarray) -> Tensor:
            rows = (torch.as_tensor(array, device=states.device) for array in (tops, buffers))
            return self.action_scores(projections, *rows)

        def choices(odds: Tensor, chosen: np.ndarray) -> Tensor:
            return logsigmoid(odds * torch.as_tensor(2 * chosen - 1, device=odds.device)).sum()

        free_scores = scores(top[is_free], buffer[is_free])
        left = free_scores[
            torch.as_tensor(np.flatnonzero(has_direction[is_free]), device=states.device), 1
        ]
        right = scores(below[has_direction], top[has_direction])[:, 2]
        word_tops, word_buffers = (np.append(rows[shifts], starts) for rows in (top, buffer))
        words = self.word_log_probs(
            states, projections, targets, word_tops, word_buffers, word_buffers
        )
        return (
            words.sum()
            + choices(free_scores[:, 0], ~shifts[is_free])
            + choices(left - right, steps[has_direction, 3] == Action.LEFT)
        )

    def label_scores(self, states: Tensor, heads: Tensor, followers: Tensor) -> Tensor:
        """[sentences, words, relations], given the positions of each word's head and follower.

        The follower is the word after the dependent's subtree, or 0 at the end of the sentence.
        It was generated before the arc was made, so using it is causal.
        """
        following = select(prepend(self.end, states[:, 1:]), followers)
        dependents = torch.cat([states[:, 1:], following], dim=-1)
        positions = torch.arange(1, states.shape[1], device=states.device)
        scores: Tensor = self.labeller(select(states, heads), dependents, heads < positions)
        return scores

    def next_word(
        self, states: Tensor, projections: Projections, tops: Tensor, weights: Tensor, buffer: int
    ) -> NextWord:
        """The mixture of the word distributions of one sentence's stack `tops`."""
        contexts = self.word_contexts(projections, tops, torch.full_like(tops, buffer))
        may_end = torch.full_like(tops, buffer > 0, dtype=torch.bool)
        classes = self.words.class_log_probs(contexts, may_end).double().softmax(1)
        vectors = self.embedding.words
        forms = weights @ self.words.form_probs(contexts, classes, vectors)
        every_form = torch.arange(len(forms), device=forms.device)
        casings = self.words.casing_log_probs(states[buffer], vectors, every_form)
        return NextWord(weights @ classes, forms[:, None] * casings.double().softmax(1))

    def outcome_probs(self, next_word: NextWord) -> Tensor:
        """The probability of each of the vocabulary's `outcomes`."""
        unknown = next_word.classes[self.words.vocabulary.unknown_classes].sum()
        markers = torch.stack([next_word.classes[END_CLASS], unknown])
        return torch.cat([markers, next_word.entries.flatten()])


def arc_positions(trees: Sequence[Sequence[int]], device: torch.device) -> tuple[Tensor, Tensor]:
    """The heads and followers that `Generator.label_scores` takes, for projective trees."""
    heads = pad([to_positions(tree) for tree in trees], 0)
    followers = pad([[(end + 2) % (len(t) + 1) for end in subtree_ends(t)] for t in trees], 0)
    return torch.as_tensor(heads, device=device), torch.as_tensor(followers, device=device)
