"""The arc-eager transition system for graphs, and its oracle (Buys 2017, §5.3).

A configuration is a stack of nodes and one node in the buffer. Nodes are numbered from 0 in the
order in which they are generated.

    shift        push the buffer's node, and generate the next, with its label and first word
    end          push the buffer's node, and generate no more
    reduce       pop the top, and choose its last word
    root         make the buffer's node the top of the graph
    left         link the buffer's node to one on the stack
    right        link one on the stack to the buffer's
    undirected   link them without a direction

A link whose node is deeper than the stack's top is a cross-arc. It lets the system build any graph.
"""

from __future__ import annotations

import enum
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .anchors import find_anchors
from .structure import NO_SPAN, UNDIRECTED_ROLE, Link, Structure

MONOTONE, IN_ORDER = "monotone", "in-order"


class Kind(enum.IntEnum):
    SHIFT = 0
    END = 1
    REDUCE = 2
    ROOT = 3
    LEFT = 4
    RIGHT = 5
    UNDIRECTED = 6


class Action(NamedTuple):
    kind: Kind
    depth: int = 0  # of a link's node on the stack
    role: str = ""
    post: str | None = None


@dataclass
class State:
    stack: list[int] = field(default_factory=list)
    buffer: int | None = None
    generated: int = 0
    links: list[Link] = field(default_factory=list)
    top: int | None = None

    def apply(self, action: Action) -> None:
        if action.kind in (Kind.SHIFT, Kind.END):
            self.stack += [] if self.buffer is None else [self.buffer]
            self.buffer = self.generated if action.kind == Kind.SHIFT else None
            self.generated += action.kind == Kind.SHIFT
        elif action.kind == Kind.REDUCE:
            self.stack.pop()
        elif action.kind == Kind.ROOT:
            self.top = self.buffer
        else:
            assert self.buffer is not None
            ends = self.buffer, self.stack[-1 - action.depth]
            source, target = reversed(ends) if action.kind == Kind.RIGHT else ends
            self.links.append(Link(source, target, action.role, action.post))


def oracle(structure: Structure) -> list[Action]:
    """The actions that generate the nodes in their order. Links from a node to itself are lost.

    A node is popped as soon as it has all its links, and a cross-arc is used only if a node
    above still awaits a later one.
    """
    backward: dict[int, list[Link]] = defaultdict(list)
    awaited: Counter[int] = Counter()
    for link in structure.links:
        if link.source != link.target:
            backward[max(link[:2])].append(link)
            awaited[min(link[:2])] += 1
    state, actions = State(), []

    def take(action: Action) -> None:
        actions.append(action)
        state.apply(action)

    def reduce_finished() -> None:
        while state.stack and not awaited[state.stack[-1]]:
            take(Action(Kind.REDUCE))

    for node in range(len(structure.nodes)):
        take(Action(Kind.SHIFT))
        reduce_finished()
        for link in sorted(backward[node], key=lambda link: -min(link[:2])):
            earlier = min(link[:2])
            kind = Kind.LEFT if link.source == node else Kind.RIGHT
            depth = len(state.stack) - 1 - state.stack.index(earlier)
            take(
                Action(Kind.UNDIRECTED if link.role == UNDIRECTED_ROLE else kind, depth, *link[2:])
            )
            awaited[earlier] -= 1
            reduce_finished()
        if node == structure.top:
            take(Action(Kind.ROOT))
    take(Action(Kind.END))
    reduce_finished()
    return actions


def generation_words(structure: Structure) -> list[int]:
    """Each node's first word, or its anchor if it has no span."""
    anchored = zip(structure.nodes, find_anchors(structure), strict=True)
    return [anchor if node.start == NO_SPAN else node.start for node, anchor in anchored]


def order_nodes(structure: Structure, starts: Sequence[int], order: str) -> list[int]:
    """The order of generation, given the word at which each node is generated.

    "monotone" goes by that word, longest span first. "in-order" walks a spanning tree, so that
    only re-entrant links can cross.
    """

    def place(number: int) -> tuple[int, bool, int, bool, str]:
        node = structure.nodes[number]
        is_quantifier = node.sort.type is None
        return starts[number], node.start != NO_SPAN, -node.end, not is_quantifier, node.predicate

    monotone = sorted(range(len(structure.nodes)), key=place)
    return monotone if order == MONOTONE else _in_order(structure, monotone)


def _in_order(structure: Structure, monotone: Sequence[int]) -> list[int]:
    rank = {node: place for place, node in enumerate(monotone)}
    neighbours = defaultdict(list)
    for source, target, _, _ in structure.links:
        neighbours[source].append(target)
        neighbours[target].append(source)
    children: dict[int, list[int]] = {}
    roots = []
    for root in [*([] if structure.top is None else [structure.top]), *monotone]:
        if root not in children:
            roots.append(root)
            children[root] = []
            queue = [root]
            for node in queue:
                for other in neighbours[node]:
                    if other not in children:
                        children[other] = []
                        children[node].append(other)
                        queue.append(other)
    walked = []
    pending = [(root, False) for root in sorted(roots, key=lambda root: -rank[root])]
    while pending:
        node, is_opened = pending.pop()
        if is_opened:
            walked.append(node)
        else:
            family = sorted([node, *children[node]], key=lambda member: -rank[member])
            pending += [(member, member == node) for member in family]
    return walked
