"""The decoder that takes one step a node, and none for an arc.

1. Each word emits the labels of the nodes anchored at it, one after another, all words at once.
2. A second BiLSTM reads the nodes. For each role, each node points at its argument or at none.
3. With word of its likely neighbours, each node points at the first and last word of its span.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..nn.dropout import SequenceDropout
from ..nn.encoders import BidirectionalEncoder, select
from ..nn.scorers import PairLabeller, Pointer, label_loss
from .anchors import find_anchors
from .encoder import Encoding, Settings
from .inventory import NO_LABEL, Inventory
from .model import Draft, GraphModel, node_limit, word_span
from .structure import NO_SPAN, Link, Structure

_MAX_NODES_AT_WORD = 12


@dataclass(frozen=True)
class NodeSettings(Settings):
    node_depth: int


@dataclass(frozen=True)
class _Targets:
    anchors: list[int]
    labels: list[int]
    sorts: list[int]
    spans: np.ndarray  # [nodes, 2]: the first and last word, or NO_SPAN
    links: np.ndarray  # [links, 4]: source, target, role, relation
    top: int | None
    index: int | None


class _Scores(NamedTuple):
    nodes: Tensor  # [sentences, nodes, width], with word of their neighbours
    links: Tensor  # [sentences, source, role, target or none]: log probabilities
    spans: Tensor  # [sentences, nodes, first and last, word or none]


class NodeModel(GraphModel):
    kind = "node_pointer_graph"
    settings_class = NodeSettings
    role_has_relation: Tensor

    def __init__(
        self, settings: NodeSettings, words: Sequence[str], inventory: Inventory, vector_width: int
    ) -> None:
        super().__init__(settings, words, inventory, vector_width)
        word_width, width, small = self.encoder.width, settings.node_width, settings.scorer_width
        self.word_to_label = nn.Linear(word_width, small)
        self.history = nn.Parameter(0.1 * torch.randn(len(inventory.labels), small))
        # Untrained, it then emits little, which keeps the evaluation before training quick.
        nn.init.constant_(self.label_scorer.own.bias[NO_LABEL], 4.0)
        self.word_to_node = nn.Linear(word_width, width)
        self.dropout = SequenceDropout()
        self.node_encoder = BidirectionalEncoder(width, width, settings.node_depth)
        self.arguments = Pointer(width, width, small, len(inventory.roles))
        self.messages = nn.Linear(width, width)
        self.relations = PairLabeller(width, width, small // 2, len(inventory.relations))
        self.spans = Pointer(2 * width, word_width + width, small, 2)
        fits = [[role == other for other, _ in inventory.relations] for role in inventory.roles]
        self.register_buffer("role_has_relation", torch.tensor(fits), persistent=False)

    def make_targets(self, structure: Structure) -> _Targets:
        anchors, nodes = find_anchors(structure), structure.nodes

        def place(n: int) -> tuple[int, bool, bool, int, str]:
            # A word's own predicate comes first, and then those around it, inside out.
            predicate, start, end, constant, sort = nodes[n]
            is_abstract = not predicate.startswith("_") and constant is None
            return (
                anchors[n],
                start == NO_SPAN,
                is_abstract,
                2 * (end - start) + (not sort.type),
                predicate,
            )

        order = sorted(range(len(nodes)), key=place)
        structure = structure.reordered(order)
        inventory = self.inventory
        links = [
            (source, target, inventory.role_ids[role], inventory.relation_ids[role, post])
            for source, target, role, post in structure.links
            if (role, post) in inventory.relation_ids and source != target
        ]
        return _Targets(
            [anchors[n] for n in order],
            *self.number_nodes(structure),
            np.array([(node.start, max(node.end - 1, NO_SPAN)) for node in structure.nodes]),
            np.array(links, dtype=np.int64).reshape(-1, 4),
            structure.top,
            structure.index,
        )

    def decoder_loss(self, encoding: Encoding, targets: Sequence[_Targets]) -> Tensor:
        scores = self._score(encoding, [t.anchors for t in targets], [t.labels for t in targets])
        count, size, roles, _ = scores.links.shape
        no_word = encoding.states.shape[1]
        arguments, spans = np.full((count, size, roles), -1), np.full((count, size, 2), -1)
        for i, target in enumerate(targets):
            arguments[i, : len(target.labels)] = size
            arguments[i, target.links[:, 0], target.links[:, 2]] = target.links[:, 1]
            spans[i, : len(target.labels)] = np.where(
                target.spans == NO_SPAN, no_word, target.spans
            )
        rows = np.repeat(np.arange(count), [len(target.links) for target in targets])
        links = np.column_stack([rows, np.concatenate([target.links for target in targets])])
        links_tensor, gold_arguments, gold_spans = (
            torch.as_tensor(array, device=self.device) for array in (links, arguments, spans)
        )
        relation_scores = self._relation_scores(scores.nodes, *links_tensor[:, :4].T)
        return (
            self._emission_loss(encoding, targets)
            + label_loss(scores.links, gold_arguments)
            + label_loss(relation_scores, links_tensor[:, 4])
            + label_loss(scores.spans, gold_spans)
            + self.description_loss(scores.nodes, targets)
        )

    def _emission_loss(self, encoding: Encoding, targets: Sequence[_Targets]) -> Tensor:
        size = encoding.states.shape[1]
        rows, gold, offsets = [], [], []
        earlier: list[int] = []
        for i, (target, words) in enumerate(zip(targets, encoding.sentences, strict=True)):
            by_word: list[list[int]] = [[] for _ in words]
            for anchor, label in zip(target.anchors, target.labels, strict=True):
                by_word[anchor].append(label)
            for word, history in enumerate(by_word):
                for slot, label in enumerate([*history, NO_LABEL]):
                    rows.append(i * size + word)
                    gold.append(label)
                    offsets.append(len(earlier))
                    earlier += history[:slot]
        row_ids, gold_ids, earlier_ids, starts = (
            torch.tensor(values, device=self.device) for values in (rows, gold, earlier, offsets)
        )
        hidden = self.word_to_label(encoding.states).flatten(end_dim=1).index_select(0, row_ids)
        hidden = hidden + 4 * nn.functional.embedding_bag(
            earlier_ids, self.history, starts, mode="sum"
        )
        return self.label_loss(encoding, hidden.relu(), row_ids, gold_ids)

    def _emit(self, encoding: Encoding) -> tuple[list[list[int]], list[list[int]]]:
        """Each sentence's anchors and labels."""
        count, size, _ = encoding.states.shape
        is_word = torch.arange(size, device=self.device) < encoding.lengths[:, None]
        rows = is_word.flatten().nonzero()[:, 0]
        hidden = self.word_to_label(encoding.states).flatten(end_dim=1)[rows]
        emitted: list[tuple[int, int]] = []
        for slot in range(_MAX_NODES_AT_WORD):
            scores = self.label_scorer(hidden.relu(), encoding.allowed[rows])
            labels = scores.argmax(1)
            if not slot:
                self._demand_a_node(labels, scores, rows // size, count)
            goes_on = labels != NO_LABEL
            rows, labels = rows[goes_on], labels[goes_on]
            if not len(rows):
                break
            hidden = hidden[goes_on] + 4 * self.history[labels]
            emitted += zip(rows.tolist(), labels.tolist(), strict=True)
        anchors: list[list[int]] = [[] for _ in range(count)]
        labels_by_sentence: list[list[int]] = [[] for _ in range(count)]
        limits = node_limit(encoding.lengths).tolist()
        for row, label in sorted(emitted, key=lambda pair: pair[0]):
            sentence, word = divmod(row, size)
            if len(anchors[sentence]) < limits[sentence]:
                anchors[sentence].append(word)
                labels_by_sentence[sentence].append(label)
        return anchors, labels_by_sentence

    @staticmethod
    def _demand_a_node(labels: Tensor, scores: Tensor, sentences: Tensor, count: int) -> None:
        totals = labels.new_zeros(count).index_add_(0, sentences, labels)
        for sentence in (totals == 0).nonzero()[:, 0]:
            places = (sentences == sentence).nonzero()[:, 0]
            best, choices = scores[places].log_softmax(1)[:, 1:].max(1)
            labels[places[best.argmax()]] = 1 + choices[best.argmax()]

    def _score(
        self, encoding: Encoding, anchors: Sequence[list[int]], labels: Sequence[list[int]]
    ) -> _Scores:
        states = encoding.states
        anchor_ids, label_ids = self.padded(anchors, 0), self.padded(labels, NO_LABEL)
        count, size = label_ids.shape
        predicates = [""] * (count * size)
        for i, row in enumerate(zip(anchors, labels, strict=True)):
            found = [self.predicate_at(encoding, i, *node) for node in zip(*row, strict=True)]
            predicates[i * size : i * size + len(found)] = found
        embedded = self.node_embedding(label_ids.flatten(), predicates).view(count, size, -1)
        inputs = self.dropout(select(self.word_to_node(states), anchor_ids) + embedded)
        is_node = label_ids != NO_LABEL
        nodes = inputs + self.node_encoder(inputs, is_node.sum(1))

        places = torch.arange(size, device=self.device)
        is_other = is_node[:, None] & (places != places[:, None])
        links = self.arguments(nodes, nodes, places.expand(count, -1), is_other[:, :, None])
        links = links.log_softmax(-1)

        adjacency = links.detach()[..., :-1].exp().sum(2) * is_node[..., None]
        from_arguments, from_heads = self.messages(nodes).relu().chunk(2, dim=-1)
        informed = torch.cat([nodes, adjacency @ from_arguments, adjacency.mT @ from_heads], dim=-1)

        words = torch.arange(states.shape[1], device=self.device)
        offsets = words - anchor_ids[..., None]
        belongs = ((offsets == 0) & is_node[..., None]).to(nodes.dtype)
        at_words = belongs.mT @ nodes / belongs.sum(1).clamp(min=1)[..., None]
        is_word = words < encoding.lengths[:, None, None]
        sides = torch.stack([offsets <= 0, (offsets >= 0) & is_word], dim=2)
        spans = self.spans(informed, torch.cat([states, at_words], dim=-1), anchor_ids, sides)
        return _Scores(informed, links, spans)

    def _relation_scores(
        self, nodes: Tensor, sentences: Tensor, sources: Tensor, targets: Tensor, roles: Tensor
    ) -> Tensor:
        flat = nodes[..., : self.settings.node_width].flatten(end_dim=1)
        ends = (
            flat.index_select(0, sentences * nodes.shape[1] + n)[:, None]
            for n in (sources, targets)
        )
        scores: Tensor = self.relations(*ends, (sources < targets)[:, None])[:, 0]
        return scores.masked_fill(~self.role_has_relation[roles], -1e4)

    def decode(self, encoding: Encoding) -> tuple[list[Draft], Tensor]:
        inventory = self.inventory
        anchors, labels = self._emit(encoding)
        scores = self._score(encoding, anchors, labels)
        count, size, role_count, _ = scores.links.shape
        permitted = np.zeros((count, size, role_count), dtype=bool)
        for i, row in enumerate(zip(anchors, labels, strict=True)):
            permitted[i, : len(row[0])] = [
                inventory.permitted_roles(
                    self.predicate_at(encoding, i, word, label), inventory.labels[label]
                )
                for word, label in zip(*row, strict=True)
            ]
        confidence, targets = scores.links.max(-1)
        chosen = ((targets < size) & torch.as_tensor(permitted, device=self.device)).nonzero()
        chosen = chosen[confidence[tuple(chosen.T)].argsort(descending=True, stable=True)]
        sentences, sources, roles = chosen.T
        ends = targets[sentences, sources, roles]
        relations = self._relation_scores(scores.nodes, sentences, sources, ends, roles).argmax(1)
        links: list[list[Link]] = [[] for _ in range(count)]
        for i, source, target, relation in torch.stack(
            [sentences, sources, ends, relations], 1
        ).tolist():
            links[i].append(Link(source, target, *inventory.relations[relation]))

        def link_scores(i: int) -> np.ndarray:
            n = len(labels[i])
            table = scores.links[i, :n, :, :n].cpu().numpy()
            return np.where(permitted[i, :n, :, None], table, -np.inf)

        def post(i: int, source: int, role: str, target: int) -> str | None:
            link = torch.tensor(
                [[0], [source], [target], [inventory.role_ids[role]]], device=self.device
            )
            relation = self._relation_scores(scores.nodes[i : i + 1], *link).argmax()
            return inventory.relations[int(relation)][1]

        firsts = scores.spans[:, :, 0, :-1].argmax(-1).tolist()
        lasts = scores.spans[:, :, 1].argmax(-1).tolist()
        no_word = encoding.states.shape[1]
        drafts = []
        for i in range(count):
            spans = [word_span(firsts[i][n], lasts[i][n], no_word) for n in range(len(labels[i]))]
            choices = partial(link_scores, i), partial(post, i)
            drafts.append(Draft(labels[i], anchors[i], spans, links[i], None, *choices))
        return drafts, scores.nodes
