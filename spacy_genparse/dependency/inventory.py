"""The relations and parts of speech that a model can give, numbered."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from .pseudo_projective import Relation, lift, lower
from .trees import ROOT, UNSPECIFIED, Tree

_MIN_LIFTED_COUNT = 3  # a rarer kind of lifted arc is learnt as a plain one


class Inventory:
    """The root's label is not among the `relations`: the tree decides who gets it."""

    def __init__(
        self, relations: Sequence[Sequence[str]], pos: Sequence[str], tags: Sequence[str]
    ) -> None:
        self.relations = [Relation(*relation) for relation in relations]
        self.pos = list(pos)
        self.tags = list(tags)
        self._relation_ids = {relation: i for i, relation in enumerate(self.relations)}
        self._pos_ids = {name: i for i, name in enumerate(self.pos)}
        self._tag_ids = {name: i for i, name in enumerate(self.tags)}

    @classmethod
    def fit(cls, trees: Sequence[Tree]) -> Inventory:
        counts = Counter(
            relation for tree in trees for relation in lift(tree.heads, tree.labels)[1]
        )
        relations = {
            relation if count >= _MIN_LIFTED_COUNT else Relation(relation.label)
            for relation, count in counts.items()
            if relation.label != ROOT
        }
        return cls(
            sorted(relations) or [Relation(UNSPECIFIED)],
            sorted({name for tree in trees for name in tree.pos if name}),
            sorted({name for tree in trees for name in tree.tags if name}),
        )

    def to_data(self) -> dict[str, Any]:
        return {"relations": self.relations, "pos": self.pos, "tags": self.tags}

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted({ROOT, *(relation.label for relation in self.relations)}))

    def encode_arcs(self, tree: Tree) -> tuple[list[int], list[int]]:
        """The projective heads, and the numbers of their relations: -1 where there is none."""
        heads, relations = lift(tree.heads, tree.labels)
        ids = self._relation_ids
        return heads, [ids.get(r, ids.get(Relation(r.label), -1)) for r in relations]

    def encode_tags(self, tree: Tree) -> tuple[list[int], list[int]]:
        pos = [self._pos_ids.get(name, -1) for name in tree.pos]
        return pos, [self._tag_ids.get(name, -1) for name in tree.tags]

    def decode_arcs(self, heads: Sequence[int], ids: Sequence[int]) -> tuple[list[int], list[str]]:
        """The lowered heads and their labels. `ids` may be padded."""
        relations = [
            Relation(ROOT) if head == word else self.relations[ids[word]]
            for word, head in enumerate(heads)
        ]
        return lower(heads, relations), [relation.label for relation in relations]
