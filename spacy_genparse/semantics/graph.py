"""The graph that users see, for any framework and any number of sentences."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from ..errors import UsageError
from .structure import DMRS, NO_SPAN, Structure

if TYPE_CHECKING:
    import delphin.dmrs
    import delphin.eds
    import delphin.mrs

FIRST_ID = 10000  # as is usual in DMRS

FindSpan = Callable[[int, int], Any]


class SentenceGraph(NamedTuple):
    text: str
    structure: Structure  # its spans count characters of `text`
    offset: int = 0  # of `text` in its document


@dataclass(frozen=True)
class Node:
    """`cfrom` and `cto` count characters of the document, and are -1 if there is no span."""

    id: int
    predicate: str
    cfrom: int
    cto: int
    constant: str | None
    type: str | None
    properties: dict[str, str] = field(hash=False)
    _find_span: FindSpan | None = field(default=None, compare=False)

    @property
    def span(self) -> Any:
        """A spaCy Span, or None."""
        if self._find_span is None or self.cfrom == NO_SPAN:
            return None
        return self._find_span(self.cfrom, self.cto)

    def __repr__(self) -> str:
        constant = "" if self.constant is None else f"({self.constant!r})"
        return f"{self.predicate}<{self.cfrom}:{self.cto}>{constant}"


@dataclass(frozen=True)
class Edge:
    source: Node
    target: Node
    role: str
    post: str | None

    def __repr__(self) -> str:
        return f"{self.source} -{self.role}{f'/{self.post}' if self.post else ''}-> {self.target}"


class Graph:
    """The nodes and edges of some sentences, with a top for each that has nodes."""

    def __init__(
        self, framework: str, sentences: Sequence[SentenceGraph], find_span: FindSpan | None = None
    ) -> None:
        self.framework = framework
        self.sentences = tuple(sentences)
        nodes: list[Node] = []
        edges, tops, indexes = [], [], []
        for _, structure, offset in sentences:
            first = len(nodes)
            for predicate, start, end, constant, (kind, properties) in structure.nodes:
                cfrom, cto = (start, end) if start == NO_SPAN else (start + offset, end + offset)
                number = FIRST_ID + len(nodes)
                nodes.append(
                    Node(number, predicate, cfrom, cto, constant, kind, dict(properties), find_span)
                )
            edges += [
                Edge(nodes[first + source], nodes[first + target], role, post)
                for source, target, role, post in structure.links
            ]
            tops += [] if structure.top is None else [nodes[first + structure.top]]
            indexes += [] if structure.index is None else [nodes[first + structure.index]]
        self.nodes, self.edges = tuple(nodes), tuple(edges)
        self.tops, self.indexes = tuple(tops), tuple(indexes)
        self._arguments: dict[Node, dict[str, Node]] = {node: {} for node in nodes}
        for edge in edges:
            self._arguments[edge.source][edge.role] = edge.target

    @property
    def parsed_in_pieces(self) -> bool:
        return any(sentence.structure.in_pieces for sentence in self.sentences)

    def arguments(self, node: Node) -> dict[str, Node]:
        """The targets of the node's edges, by role."""
        if node not in self._arguments:
            # A sentence's graph numbers its nodes apart from its Doc's.
            alike = [own for own in self.nodes if replace(own, id=node.id) == node]
            if len(alike) != 1:
                raise UsageError(f"the node {node} is not of this graph")
            [node] = alike
        return dict(self._arguments[node])

    def to_dmrs(self) -> delphin.dmrs.DMRS:
        from . import conversion  # PyDelphin is imported on first use

        return conversion.to_dmrs(self._sentence("DMRS", needs_scope=True))

    def to_mrs(self) -> delphin.mrs.MRS:
        from . import conversion

        return conversion.to_mrs(self._sentence("MRS", needs_scope=True))

    def to_eds(self) -> delphin.eds.EDS:
        from . import conversion

        return conversion.to_eds(self._sentence("EDS", needs_scope=False))

    def to_penman(self) -> str:
        from .formats import penman

        return penman.encode(self)

    def _sentence(self, target: str, *, needs_scope: bool) -> SentenceGraph:
        if needs_scope and self.framework != DMRS:
            raise UsageError(
                f"an {self.framework.upper()} graph has no scope, so it gives no {target}"
            )
        if len(self.sentences) > 1:
            raise UsageError(
                f"an {target} holds one sentence, and this graph has {len(self.sentences)}; "
                "convert the graph of each of `doc.sents`"
            )
        return self.sentences[0] if self.sentences else SentenceGraph("", Structure(self.framework))

    def _content(self) -> tuple[Any, ...]:
        return self.framework, self.nodes, self.edges, self.tops, self.indexes

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self._content() == other._content()

    def __hash__(self) -> int:
        return hash(self._content())

    def __repr__(self) -> str:
        return f"<{self.framework.upper()} Graph: {len(self.nodes)} nodes, {len(self.edges)} edges>"
