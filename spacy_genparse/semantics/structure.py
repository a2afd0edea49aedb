"""One sentence's graph as plain data, which is what the models and formats pass around."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

DMRS, EDS = "dmrs", "eds"
NO_SPAN = -1
# What joins a quantifier to the node whose variable it binds.
QUANTIFIER_ROLES = {DMRS: "RSTR", EDS: "BV"}
# A DMRS link that only says that two nodes share a scope. Its direction means nothing.
UNDIRECTED_ROLE = "MOD"


class Sort(NamedTuple):
    """A node's variable type and properties. A quantifier has none."""

    type: str | None = None
    properties: tuple[tuple[str, str], ...] = ()


class Predication(NamedTuple):
    predicate: str
    start: int  # in characters or in words, as the caller has it; both are NO_SPAN for no span
    end: int
    constant: str | None = None
    sort: Sort = Sort()


class Link(NamedTuple):
    source: int
    target: int
    role: str
    post: str | None = None


@dataclass(frozen=True)
class Structure:
    framework: str
    nodes: Sequence[Predication] = ()
    links: Sequence[Link] = ()
    top: int | None = None
    index: int | None = None
    in_pieces: bool = False

    def with_spans(self, move: Callable[[int, int], tuple[int, int]]) -> Structure:
        nodes = [
            node if node.start == NO_SPAN else Predication(node[0], *move(*node[1:3]), *node[3:])
            for node in self.nodes
        ]
        return replace(self, nodes=nodes)

    def shifted(self, offset: int) -> Structure:
        return self.with_spans(lambda start, end: (start + offset, end + offset))

    def reordered(self, order: Sequence[int]) -> Structure:
        """The listed nodes in that order, with the links between them."""
        places: dict[int | None, int] = {node: place for place, node in enumerate(order)}
        return replace(
            self,
            nodes=[self.nodes[node] for node in order],
            links=sorted(
                Link(places[source], places[target], role, post)
                for source, target, role, post in self.links
                if source in places and target in places
            ),
            top=places.get(self.top),
            index=places.get(self.index),
        )

    def to_data(self) -> dict[str, Any]:
        return {
            **vars(self),
            "nodes": [
                [*node[:4], node.sort.type, dict(node.sort.properties)] for node in self.nodes
            ],
            "links": list(map(list, self.links)),
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Structure:
        nodes = [
            Predication(predicate, start, end, constant, Sort(kind, tuple(properties.items())))
            for predicate, start, end, constant, kind, properties in data["nodes"]
        ]
        links = [Link(*link) for link in data["links"]]
        return cls(data["framework"], nodes, links, data["top"], data["index"], data["in_pieces"])


@dataclass(frozen=True, eq=False)
class GoldGraph:
    """A sentence to learn from. Its spans count words."""

    words: Sequence[str]
    structure: Structure

    def __len__(self) -> int:
        return len(self.words)
