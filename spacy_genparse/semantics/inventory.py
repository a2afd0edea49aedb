"""The labels, roles and sorts that a model can give, numbered, and what may go with what."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from ..errors import TrainingDataError
from .constants import Constants
from .lexicon import Lexicon
from .predicates import delexicalize, is_unknown
from .semi import Frames
from .structure import QUANTIFIER_ROLES, UNDIRECTED_ROLE, GoldGraph, Sort

NO_LABEL = 0  # ends a word's nodes, and pads
_MIN_SORT_COUNT = 3


class Inventory:
    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self.framework: str = data["framework"]
        self.lexicon = Lexicon.from_data(data["lexicon"])
        self.constants = Constants(**data["constants"])
        self.labels: list[str] = ["", *data["node_labels"]]
        self.quantifiers = frozenset(data["quantifiers"])
        self.relations: list[tuple[str, str | None]] = list(map(tuple, data["relations"]))
        self.roles = sorted({role for role, _ in self.relations})
        self.sorts = [Sort(kind, tuple(map(tuple, pairs))) for kind, pairs in data["sorts"]]
        self.label_ids = {label: i for i, label in enumerate(self.labels)}
        self.relation_ids = {relation: i for i, relation in enumerate(self.relations)}
        self.role_ids = {role: i for i, role in enumerate(self.roles)}
        self.sort_ids = {sort: i for i, sort in enumerate(self.sorts)}
        self._permitted: dict[tuple[str, str | None, str], list[bool]] = {}

    @classmethod
    def fit(cls, gold: Sequence[GoldGraph], frames: Frames) -> Inventory:
        frameworks = {graph.structure.framework for graph in gold}
        if len(frameworks) > 1:
            raise TrainingDataError(f"the graphs mix frameworks: {', '.join(sorted(frameworks))}")
        [framework] = frameworks
        lexicon = Lexicon.fit(gold, frames)
        predicates = Counter(node.predicate for graph in gold for node in graph.structure.nodes)
        used = Counter(
            (graph.structure.nodes[link.source].predicate, link.role)
            for graph in gold
            for link in graph.structure.links
        )
        # Frames leave out roles that the treebank has, and unknown words have no frame.
        more_roles = defaultdict(set)
        balance: Counter[str] = Counter()
        for predicate, count in predicates.items():
            balance[delexicalize(predicate)] += (
                2 * used[predicate, QUANTIFIER_ROLES[framework]] - count
            )
        for predicate, role in used:
            if predicate not in frames:
                more_roles[delexicalize(predicate)].add(role)
            elif f"{role}:" not in frames[predicate]:
                more_roles[predicate].add(role)
        labels = sorted({*balance, *lexicon.surface_labels()})
        quantifiers = [
            label
            for label in labels
            if (balance[label] > 0 if label in balance else label.split("_")[2] == "q")
        ]
        sorts = Counter(n.sort for graph in gold for n in graph.structure.nodes if n.sort.type)
        common = [sort for sort, count in sorts.items() if count >= _MIN_SORT_COUNT]
        relations = {link[2:] for graph in gold for link in graph.structure.links}
        return cls(
            {
                "framework": framework,
                "lexicon": lexicon.to_data(),
                "constants": vars(Constants.fit(gold)),
                "node_labels": labels,
                "quantifiers": quantifiers,
                "relations": sorted(relations) or [("ARG1", None)],
                "sorts": sorted(common or sorts) or [Sort("u")],
                "more_roles": {name: sorted(roles) for name, roles in sorted(more_roles.items())},
            }
        )

    def is_open(self, label: str) -> bool:
        """Whether any word may have the label. Without a SEM-I, a lemma may have to be guessed."""
        if not label.startswith("_") or is_unknown(label):
            return True
        return label.startswith("_*") and not self.lexicon.frames

    def permitted_roles(self, predicate: str, label: str) -> list[bool]:
        """For each role, whether the predicate's frames or the training data allow it."""
        frame = self.lexicon.frames.get(predicate)
        more = " ".join(self.data["more_roles"].get(label if frame is None else predicate, ()))
        key = label, frame, more
        if key not in self._permitted:
            allowed = {*(atom.partition(":")[0] for atom in (frame or "").split()), *more.split()}
            allowed.add(UNDIRECTED_ROLE)
            binds = QUANTIFIER_ROLES[self.framework]
            self._permitted[key] = [
                label in self.quantifiers if role == binds else role in allowed
                for role in self.roles
            ]
        return self._permitted[key]
