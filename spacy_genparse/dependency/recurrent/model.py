"""The generative model and the lookahead scorer together: training and decoding."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...nn.batching import pad
from ...nn.network import Blueprint
from ...nn.normalize import normalize
from ...nn.scorers import label_loss
from ...nn.vocabulary import Vocabulary
from .. import chart
from ..arc_hybrid import oracle, to_positions
from ..chart import batched
from ..chart.derivations import ranked_trees, sample_tree
from ..chart.scores import Transitions, TreeScores, to_numpy
from ..inventory import Inventory
from ..model import DependencyModel, Measures, Parse, RankedTree, Words
from ..trees import Tree
from .generator import Encoding, Generator, arc_positions
from .lookahead import Lookahead
from .measures import measure
from .prefix import ChartPrefix
from .settings import Settings


class _Scored(NamedTuple):
    encoding: Encoding
    transitions: Transitions
    context: Tensor  # the lookahead's states
    tree_scores: TreeScores


class RecurrentModel(DependencyModel):
    kind = "recurrent_arc_hybrid"

    def __init__(
        self, settings: Settings, vocabulary: Vocabulary, inventory: Inventory, vector_width: int
    ) -> None:
        super().__init__()
        self.settings = settings
        self.vocabulary = vocabulary
        self.inventory = inventory
        self.vector_width = vector_width
        self.generator = Generator(settings, vocabulary, len(inventory.relations))
        self.lookahead = Lookahead(
            settings,
            embedding_width=self.generator.embedding.width,
            vector_width=vector_width,
            relation_count=len(inventory.relations),
        )
        # One spare output, since torch cannot initialise a layer of none.
        self._tag_counts = [len(inventory.pos), len(inventory.tags), 1]
        self.tagger = nn.Linear(self.lookahead.width, sum(self._tag_counts))

    @classmethod
    def for_data(
        cls, gold: Sequence[Tree], settings: Settings, vector_width: int
    ) -> RecurrentModel:
        tokens = (
            (normalize(word), (pos, tag))
            for tree in gold
            for word, pos, tag in zip(tree.words, tree.pos, tree.tags, strict=True)
        )
        vocabulary = Vocabulary.fit(
            tokens, min_count=settings.min_count, max_size=settings.max_vocabulary
        )
        return cls(settings, vocabulary, Inventory.fit(gold), vector_width)

    @classmethod
    def from_blueprint(cls, blueprint: Blueprint) -> RecurrentModel:
        data = blueprint.data
        vocabulary = Vocabulary.from_data(data["vocabulary"], blueprint.arrays)
        inventory = Inventory(**data["inventory"])
        return cls(Settings(**data["settings"]), vocabulary, inventory, data["vector_width"])

    def blueprint(self) -> Blueprint:
        vocabulary, arrays = self.vocabulary.to_data()
        data = {
            "labels": self.labels,
            "settings": asdict(self.settings),
            "vector_width": self.vector_width,
            "inventory": self.inventory.to_data(),
            "vocabulary": vocabulary,
        }
        return Blueprint(data, arrays)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.inventory.labels

    def loss(self, gold: Sequence[Tree], vectors: Sequence[Tensor] | None) -> Tensor:
        encoding = self._encode([tree.words for tree in gold])
        trees, relation_ids = zip(*map(self.inventory.encode_arcs, gold), strict=True)
        relations = self._padded(relation_ids)
        heads, followers = arc_positions(trees, self.device)

        tags = [list(zip(tree.pos, tree.tags, strict=True)) for tree in gold]
        targets = self.generator.targets(encoding, tags)
        loss = -self.generator.derivation_log_prob(encoding, targets, [oracle(t) for t in trees])
        loss += label_loss(
            self.generator.label_scores(encoding.states, heads, followers), relations
        )
        if weight := self.settings.marginal_weight:
            by_word, _ = batched.word_log_probs(self.generator.transitions(encoding, targets))
            lengths = torch.tensor(encoding.lengths, device=self.device)
            loss -= weight * by_word.cumsum(1).gather(1, lengths[:, None]).sum()

        context = self.lookahead(encoding, vectors)
        head_log_probs = self.lookahead.head_log_probs(context, encoding.lengths)[:, 1:]
        loss += label_loss(head_log_probs, self._padded([to_positions(tree) for tree in trees]))
        loss += label_loss(self.lookahead.label_scores(context, heads), relations)
        gold_tags = zip(*map(self.inventory.encode_tags, gold), strict=True)
        for scores, ids in zip(self._tag_scores(context), gold_tags, strict=True):
            loss += 0.5 * label_loss(scores, self._padded(ids))
        return loss

    @torch.no_grad()
    def parse(
        self, sentences: Sequence[Words], vectors: Sequence[Tensor] | None, *, lookahead: bool
    ) -> list[Parse]:
        scored = self._score(sentences, vectors, lookahead)
        trees = chart.best_trees(scored.tree_scores, scored.encoding.lengths)
        return self._finish(sentences, scored, trees, lookahead)

    @torch.no_grad()
    def n_best(
        self, words: Words, vectors: Tensor | None, k: int, *, lookahead: bool
    ) -> list[RankedTree]:
        scored = self._score([words], None if vectors is None else [vectors], lookahead)
        log_total = batched.log_partition(scored.tree_scores, [len(words)]).item()
        found: dict[tuple[int, ...], RankedTree] = {}
        # Lowering can turn two projective trees into one.
        for tree, score in ranked_trees(scored.tree_scores):
            [(heads, labels)] = self._label(scored, [tree], lookahead)
            found.setdefault(tuple(heads), RankedTree(heads, labels, min(0.0, score - log_total)))
            if len(found) == k:
                break
        return list(found.values())

    @torch.no_grad()
    def head_probs(self, words: Words, vectors: Tensor | None, *, lookahead: bool) -> np.ndarray:
        scored = self._score([words], None if vectors is None else [vectors], lookahead)
        marginals = to_numpy(batched.arc_marginals(scored.tree_scores, [len(words)]))[0, 1:-1]
        return np.asarray(marginals[:, 1:-1] + np.diag(marginals[:, 0]))

    @torch.no_grad()
    def measures(self, words: Words) -> list[Measures]:
        return measure(self.generator, self._encode([words]))

    def prefix(self) -> ChartPrefix:
        return ChartPrefix.empty(self.generator, self.inventory)

    @torch.no_grad()
    def sample(
        self, n: int, words: Words, random: np.random.Generator, *, max_length: int
    ) -> list[Parse]:
        start = self.prefix()
        for word in words:
            start = start.extend(word)
        parses = []
        for _ in range(n):
            # Words from their marginal and then a tree from its posterior: a joint sample.
            sentence = start.sample_sentence(random, max_length)
            scored = self._score([sentence], None, lookahead=False)
            tree = sample_tree(scored.tree_scores, random)
            parses += self._finish([sentence], scored, [tree], lookahead=False)
        return parses

    def _encode(self, sentences: Sequence[Words]) -> Encoding:
        return self.generator.encode([[normalize(word) for word in words] for words in sentences])

    def _padded(self, rows: Sequence[Sequence[int]]) -> Tensor:
        return torch.as_tensor(pad(rows, -1), device=self.device)

    def _tag_scores(self, context: Tensor) -> Sequence[Tensor]:
        scores: Sequence[Tensor] = self.tagger(context[:, 1:]).split(self._tag_counts, dim=-1)
        return scores[:2]

    def _score(
        self, sentences: Sequence[Words], vectors: Sequence[Tensor] | None, lookahead: bool
    ) -> _Scored:
        encoding = self._encode(sentences)
        transitions = self.generator.transitions(encoding)
        context = self.lookahead(encoding, vectors)
        if not lookahead:
            return _Scored(encoding, transitions, context, transitions.tree_scores())
        arcs = self.lookahead.head_log_probs(context, encoding.lengths).double()
        with_end = nn.functional.pad(arcs, (0, 1, 0, 1))
        scores = transitions.tree_scores(with_end, self.settings.generative_weight)
        return _Scored(encoding, transitions, context, scores)

    def _label(
        self, scored: _Scored, trees: Sequence[Sequence[int]], lookahead: bool
    ) -> list[tuple[list[int], list[str]]]:
        if lookahead:
            heads = self._padded([to_positions(tree) for tree in trees])
            scores = self.lookahead.label_scores(scored.context, heads)
        else:
            positions = arc_positions(trees, self.device)
            scores = self.generator.label_scores(scored.encoding.states, *positions)
        return list(map(self.inventory.decode_arcs, trees, scores.argmax(-1).tolist()))

    def _finish(
        self,
        sentences: Sequence[Words],
        scored: _Scored,
        trees: Sequence[Sequence[int]],
        lookahead: bool,
    ) -> list[Parse]:
        lengths = scored.encoding.lengths
        log_probs = chart.word_log_probs(scored.transitions, lengths)[0].tolist()
        pos_scores, tag_scores = self._tag_scores(scored.context)
        pos = _best_names(pos_scores, self.inventory.pos, lengths)
        tags = _best_names(tag_scores, self.inventory.tags, lengths)
        return [
            Parse(
                list(sentences[i]), heads, labels, pos[i], tags[i], log_probs[i][: lengths[i] + 1]
            )
            for i, (heads, labels) in enumerate(self._label(scored, trees, lookahead))
        ]


def _best_names(scores: Tensor, names: Sequence[str], lengths: Sequence[int]) -> list[list[str]]:
    if not names:
        return [[""] * length for length in lengths]
    best = scores.argmax(-1).tolist()
    return [[names[i] for i in row[:length]] for row, length in zip(best, lengths, strict=True)]
