"""What `mrs_parser` asks of a model, and the parts that its decoders share."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any, ClassVar, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor, nn

from ..nn.batching import pad
from ..nn.network import Blueprint, Network
from ..nn.normalize import normalize
from ..nn.pretrained import WordVectors, with_words
from ..nn.scorers import Projection, label_loss
from .encoder import Encoding, LabelScorer, NodeEmbedding, Settings, WordEncoder
from .inventory import Inventory
from .morphology import is_base_verb
from .predicates import delexicalize
from .prefixes import restore_prefixes
from .repair import FRAGMENT, INSTANCE, Alternatives, repair
from .semi import Frames
from .structure import DMRS, NO_SPAN, GoldGraph, Link, Predication, Sort, Structure

MAX_LENGTH = 400  # the most words that a model takes at once


def node_limit(lengths: Tensor) -> Tensor:
    """The most nodes that a decoder may give sentences of these lengths."""
    return 3 * lengths + 16


class Draft(NamedTuple):
    """A decoder's choices for one sentence. Each list has an entry for every node."""

    labels: list[int]
    anchors: list[int]
    spans: list[tuple[int, int]]
    links: list[Link]  # best first
    top: int | None
    link_scores: Callable[[], np.ndarray]  # as `Alternatives` has them
    post: Callable[[int, str, int], str | None]


class GraphModel(Network):
    """A word encoder and a lexicon. A subclass adds the decoder."""

    settings_class: ClassVar[type[Settings]]

    def __init__(
        self, settings: Any, words: Sequence[str], inventory: Inventory, vector_width: int
    ) -> None:
        super().__init__()
        self.settings = settings
        self.words = words
        self.inventory = inventory
        self.vector_width = vector_width
        self.encoder = WordEncoder(settings, words, inventory, vector_width)
        self.node_embedding = NodeEmbedding(inventory, settings.node_width)
        self.label_scorer = LabelScorer(inventory.labels, settings.scorer_width)
        # Scores each sort, and being the top and the index, from vectors of twice `node_width`.
        self.describer = nn.Sequential(
            Projection(2 * settings.node_width, settings.scorer_width),
            nn.Linear(settings.scorer_width, len(inventory.sorts) + 2),
        )
        self._is_instance = np.array([sort.type == INSTANCE for sort in inventory.sorts])
        self._targets: WeakKeyDictionary[GoldGraph, Any] = WeakKeyDictionary()

    @classmethod
    def for_data(
        cls,
        gold: Sequence[GoldGraph],
        settings: Any,
        vector_width: int,
        frames: Frames | None = None,
        word_vectors: WordVectors | None = None,
    ) -> Self:
        plain = [GoldGraph(list(map(normalize, graph.words)), graph.structure) for graph in gold]
        inventory = Inventory.fit(plain, frames or {})
        return with_words(
            lambda words: cls(settings, words, inventory, vector_width),
            (graph.words for graph in plain),
            settings.min_count,
            word_vectors or {},
        )

    @classmethod
    def from_blueprint(cls, blueprint: Blueprint) -> Self:
        data = blueprint.data
        inventory = Inventory({**data["inventory"], "node_labels": data["labels"]})
        return cls(
            cls.settings_class(**data["settings"]), data["words"], inventory, data["vector_width"]
        )

    def blueprint(self) -> Blueprint:
        data = {
            "labels": self.labels,
            "settings": asdict(self.settings),
            "vector_width": self.vector_width,
            "words": self.words,
            "inventory": {k: v for k, v in self.inventory.data.items() if k != "node_labels"},
        }
        return Blueprint(data, {})

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.inventory.labels[1:])

    @abstractmethod
    def make_targets(self, structure: Structure) -> Any:
        """What `decoder_loss` needs of a graph whose labels are all known."""

    @abstractmethod
    def decoder_loss(self, encoding: Encoding, targets: Sequence[Any]) -> Tensor: ...

    @abstractmethod
    def decode(self, encoding: Encoding) -> tuple[list[Draft], Tensor]:
        """Drafts of one node or more, and `describer`'s vectors: [sentences, nodes, width]."""

    def count_unlearnable(self, gold: Sequence[GoldGraph]) -> int:
        """How many of the graphs that it has not met yet have a label that it lacks."""
        return sum(not self._knows(g.structure) for g in gold if g not in self._targets)

    def _knows(self, structure: Structure) -> bool:
        inventory = self.inventory
        labels = (delexicalize(node.predicate) for node in structure.nodes)
        return all(label in inventory.label_ids for label in labels) and all(
            link[2:] in inventory.relation_ids for link in structure.links
        )

    def loss(self, gold: Sequence[GoldGraph], vectors: Sequence[Tensor] | None) -> Tensor:
        for graph in gold:
            if graph not in self._targets:
                # Data for tuning can have labels that the network lacks.
                nodes, ids = graph.structure.nodes, self.inventory.label_ids
                known = [n for n, node in enumerate(nodes) if delexicalize(node.predicate) in ids]
                structure = graph.structure.reordered(known)
                self._targets[graph] = self.make_targets(structure) if known else None
        usable = [i for i, graph in enumerate(gold) if self._targets[graph] is not None]
        if not usable:
            return 0 * self.label_scorer.own.bias.sum()
        encoding = self._encode(
            [gold[i].words for i in usable], vectors and [vectors[i] for i in usable]
        )
        return self.decoder_loss(encoding, [self._targets[gold[i]] for i in usable])

    @torch.no_grad()
    def parse(
        self, sentences: Sequence[Sequence[str]], vectors: Sequence[Tensor] | None
    ) -> list[Structure]:
        """Graphs whose spans count words. Sentences are never empty."""
        encoding = self._encode(sentences, vectors)
        drafts, nodes = self.decode(encoding)
        scores = self.describer(nodes).cpu().numpy()
        sorts = scores[..., 2:].argmax(-1).tolist()
        instance_sorts = (scores[..., 2:] + 1e4 * self._is_instance).argmax(-1).tolist()
        return [
            self._finish(encoding, i, draft, sorts[i], instance_sorts[i], scores[i, :, :2])
            for i, draft in enumerate(drafts)
        ]

    def _encode(
        self, sentences: Sequence[Sequence[str]], vectors: Sequence[Tensor] | None
    ) -> Encoding:
        encoding: Encoding = self.encoder([list(map(normalize, s)) for s in sentences], vectors)
        return encoding

    def padded(self, rows: Sequence[Any], filler: int = -1) -> Tensor:
        return torch.as_tensor(pad(rows, filler), device=self.device)

    def number_nodes(self, structure: Structure) -> tuple[list[int], list[int]]:
        """The ids of the nodes' labels, and of their sorts: -1 where there is none."""
        inventory = self.inventory
        labels = [inventory.label_ids[delexicalize(node.predicate)] for node in structure.nodes]
        return labels, [inventory.sort_ids.get(node.sort, -1) for node in structure.nodes]

    def predicate_at(self, encoding: Encoding, sentence: int, word: int, label: int) -> str:
        """A node's predicate as far as it is known without its span."""
        name = self.inventory.labels[label]
        return encoding.options[sentence][word].predicates.get(name, name)

    def description_loss(self, nodes: Tensor, targets: Sequence[Any]) -> Tensor:
        """Each of the `targets` has `sorts`, a `top` and an `index`."""
        scores = self.describer(nodes)
        is_padding = self.padded([[0] * len(target.sorts) for target in targets], 1).bool()
        choices = scores[..., :2].masked_fill(is_padding[..., None], -1e4).transpose(1, 2)
        chosen = [
            [-1 if n is None else n for n in (target.top, target.index)] for target in targets
        ]
        sorts = self.padded([target.sorts for target in targets])
        return label_loss(scores[..., 2:], sorts) + label_loss(choices, self.padded(chosen))

    def label_loss(self, encoding: Encoding, hidden: Tensor, rows: Tensor, gold: Tensor) -> Tensor:
        """`rows` are those of `encoding.allowed`."""
        allowed = encoding.allowed[rows].scatter_(1, gold[:, None], True)
        return label_loss(self.label_scorer(hidden, allowed), gold)

    def _finish(
        self,
        encoding: Encoding,
        sentence: int,
        draft: Draft,
        sorts: Sequence[int],
        instance_sorts: Sequence[int],
        top_and_index: np.ndarray,
    ) -> Structure:
        inventory = self.inventory
        words, options = encoding.sentences[sentence], encoding.options[sentence]
        nodes = []
        for label_id, anchor, (start, end), sort in zip(*draft[:3], sorts, strict=False):
            label = inventory.labels[label_id]
            covered = words[anchor : max(end, anchor + 1)]
            kind = Sort() if label in inventory.quantifiers else inventory.sorts[sort]
            is_base = is_base_verb(words, anchor, kind.properties)
            predicate = inventory.lexicon.predicate(label, covered, options[anchor], is_base)
            constant = inventory.constants.find(predicate, covered)
            nodes.append(Predication(predicate, start, end, constant, kind))
        has_index = inventory.framework == DMRS
        heads = [number for number, node in enumerate(nodes) if node.sort.type]
        if not heads:
            fragment = Predication(FRAGMENT, 0, len(words), None, Sort("e"))
            return Structure(inventory.framework, [fragment], [], 0, 0 if has_index else None)
        top, index = (heads[best] for best in top_and_index[heads].argmax(0))
        top = draft.top if draft.top is not None and draft.top in heads else top
        structure = Structure(
            inventory.framework, nodes, draft.links, top, index if has_index else None
        )
        as_instances = [inventory.sorts[sort] for sort in instance_sorts]
        choices = (
            draft.link_scores,
            draft.post,
            as_instances,
            top_and_index[: len(nodes), 0].tolist(),
        )
        repaired = repair(
            structure, Alternatives(inventory.roles, *choices), inventory.lexicon.frames
        )
        return restore_prefixes(repaired, words, inventory.lexicon)


def word_span(start: int, last: int, size: int) -> tuple[int, int]:
    """A span from a pointer's choices, of which `size` means none."""
    return (NO_SPAN, NO_SPAN) if last == size else (start, last + 1)
