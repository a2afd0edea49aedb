"""Making a model's choices into a well-formed graph.

Links are accepted in order of confidence, while they keep these rules:

- a node has one link for each role;
- a quantifier binds one instance, and an instance has one quantifier;
- in DMRS, nodes joined by EQ are one scope, and scopal links (H, HEQ) make the scopes a forest.
  An argument that would break this is kept, as a plain one (NEQ);
- a role that the SEM-I has only for a scope, or only for an instance, gets nothing else.

Then what is left unbound is bound, and what is left apart is joined by the best unused link.
In DMRS, the top is under no other scope, a part that no link reaches joins the top's scope as a
fragment does, and every scope has a node that can stand for it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product

import numpy as np

from .semi import Frames
from .structure import (
    DMRS,
    NO_SPAN,
    QUANTIFIER_ROLES,
    UNDIRECTED_ROLE,
    Link,
    Predication,
    Sort,
    Structure,
)

INSTANCE, _HANDLE = "x", "h"
_IMPLICIT_QUANTIFIER = "udef_q"
FRAGMENT = "unknown"
_MAX_ROUNDS = 4
_SCOPAL = ("H", "HEQ")


@dataclass
class Alternatives:
    """What else the model could have chosen."""

    roles: Sequence[str]
    scores: Callable[[], np.ndarray]  # [source, role, target]; -inf for what may not be
    post: Callable[[int, str, int], str | None]
    instance_sorts: Sequence[Sort]  # each node's best sort, were it an instance
    top_scores: Sequence[float] = ()


class _Sets:
    def __init__(self, size: int) -> None:
        self.leaders = list(range(size))
        self.count = size

    def add(self) -> None:
        self.leaders.append(len(self.leaders))
        self.count += 1

    def find(self, member: int) -> int:
        leaders = self.leaders
        while leaders[member] != member:
            leaders[member] = member = leaders[leaders[member]]
        return member

    def join(self, first: int, second: int) -> None:
        first, second = self.find(first), self.find(second)
        self.count -= first != second
        self.leaders[first] = second


class _Builder:
    def __init__(self, draft: Structure, frames: Frames) -> None:
        self.frames = frames
        self.top = draft.top
        self.binding_role = QUANTIFIER_ROLES[draft.framework]
        self.binding_post = "H" if draft.framework == DMRS else None
        self.nodes = list(draft.nodes)
        self.is_quantifier = [node.sort.type is None for node in draft.nodes]
        self.links: list[Link] = []
        self.filled: set[tuple[int, str]] = set()
        self.bound: set[int] = set()
        self.parts, self.scopes = _Sets(len(draft.nodes)), _Sets(len(draft.nodes))
        self.parents: dict[int, int] = {}  # the node that takes each scope as its argument

    def add_node(self, node: Predication) -> int:
        self.nodes.append(node)
        self.is_quantifier.append(node.sort.type is None)
        self.parts.add()
        self.scopes.add()
        return len(self.nodes) - 1

    def bind(self, quantifier: int, instance: int) -> bool:
        return self.add(Link(quantifier, instance, self.binding_role, self.binding_post))

    def add(self, link: Link) -> bool:
        source, target, role, post = link
        if source == target or (source, role) in self.filled:
            return False
        if role == self.binding_role:
            if not self.is_quantifier[source] or self.is_quantifier[target] or target in self.bound:
                return False
            if post and not self._add_scopal(source, target):
                return False
            self.bound.add(target)
        elif post:
            only = _only_type(self.frames.get(self.nodes[source].predicate, ""), role)
            if only == INSTANCE and self.nodes[target].sort.type in ("e", None):
                return False
            if only and (only == _HANDLE) != (post in _SCOPAL):
                post = "H" if only == _HANDLE else "NEQ"
            buries_top = only != _HANDLE and self._buries_top(source, target, post)
            if buries_top or not self._keeps_scopes(source, target, post):
                # A quantifier has no variable of its own to be an argument.
                if role == UNDIRECTED_ROLE or self.is_quantifier[target] or only == _HANDLE:
                    return False
                post = "NEQ"
            link = Link(source, target, role, post)
        if role != UNDIRECTED_ROLE:
            self.filled.add((source, role))
        self.parts.join(source, target)
        self.links.append(link)
        return True

    def _buries_top(self, source: int, target: int, post: str) -> bool:
        if self.top is None or post == "NEQ":
            return False
        first, second, top = map(self.scopes.find, (source, target, self.top))
        if top in self.parents or top not in (first, second):
            return False
        return second == top if post in _SCOPAL else first in self.parents or second in self.parents

    def _keeps_scopes(self, source: int, target: int, post: str) -> bool:
        if post in _SCOPAL:
            return self._add_scopal(source, target)
        if post != "EQ":
            return False
        first, second = self.scopes.find(source), self.scopes.find(target)
        if first != second:
            has_two_parents = first in self.parents and second in self.parents
            if has_two_parents or self._is_under(first, second) or self._is_under(second, first):
                return False
            self.scopes.join(first, second)
            if first in self.parents:
                self.parents[second] = self.parents.pop(first)
        return True

    def _add_scopal(self, source: int, target: int) -> bool:
        scope = self.scopes.find(target)
        if scope in self.parents or self._is_under(self.scopes.find(source), scope):
            return False
        self.parents[scope] = source
        return True

    def _is_under(self, scope: int, other: int) -> bool:
        while scope != other and scope in self.parents:
            scope = self.scopes.find(self.parents[scope])
        return scope == other


@lru_cache(maxsize=1 << 12)
def _only_type(frame: str, role: str) -> str | None:
    types = [atom.partition(":")[2] for atom in frame.split() if atom.startswith(f"{role}:")]
    return types[0] if types in ([INSTANCE], [_HANDLE]) else None


def repair(draft: Structure, alternatives: Alternatives, frames: Frames | None = None) -> Structure:
    """`draft` has its links best first, and a top that is no quantifier."""
    builder = _Builder(draft, frames or {})
    for link in draft.links:
        if link.role == builder.binding_role:
            builder.add(link)
    idle = _bind_quantifiers(builder, alternatives)
    for number, node in enumerate(draft.nodes):
        if number in builder.bound and node.sort.type != INSTANCE:
            builder.nodes[number] = node._replace(sort=alternatives.instance_sorts[number])
        elif number not in builder.bound and node.sort.type == INSTANCE:
            quantifier = Predication(_IMPLICIT_QUANTIFIER, node.start, node.end)
            builder.bind(builder.add_node(quantifier), number)
    for link in draft.links:
        if link.role != builder.binding_role and idle.isdisjoint(link[:2]):
            builder.add(link)
    if builder.parts.count - len(idle) > 1:
        _connect(builder, alternatives, idle)
    top = draft.top
    if draft.framework == DMRS and top is not None:
        top = _free_top(builder, top, alternatives.top_scores)
        if builder.parts.count - len(idle) > 1:
            _attach_fragments(builder, top)
        _free_representatives(builder)

    nodes = builder.nodes
    kept = [number for number in range(len(nodes)) if number not in idle]
    kept.sort(key=lambda n: (nodes[n].start == NO_SPAN, nodes[n].start, -nodes[n].end))
    return replace(draft, nodes=nodes, links=builder.links, top=top).reordered(kept)


def _bind_quantifiers(builder: _Builder, alternatives: Alternatives) -> set[int]:
    """Give the quantifiers that lack one a free instance, and return those that find none."""
    binds, numbers = builder.binding_role, range(len(builder.nodes))
    idle = {n for n in numbers if builder.is_quantifier[n] and (n, binds) not in builder.filled}
    if idle and binds in alternatives.roles:
        scores = alternatives.scores()[:, alternatives.roles.index(binds)]
        free = [
            n for n in numbers if builder.nodes[n].sort.type == INSTANCE and n not in builder.bound
        ]
        for source, target in sorted(product(sorted(idle), free), key=lambda pair: -scores[pair]):
            if builder.bind(source, target):
                idle.remove(source)
    return idle


def _connect(builder: _Builder, alternatives: Alternatives, idle: set[int]) -> None:
    """In each round, every unfilled role offers its best link to another part."""
    roles = alternatives.roles
    scores = alternatives.scores().copy()
    is_quantifier = np.array(builder.is_quantifier[: len(scores)])
    scores[is_quantifier] = scores[:, :, is_quantifier] = -np.inf
    for _ in range(_MAX_ROUNDS):
        parts = np.array([builder.parts.find(node) for node in range(len(scores))])
        scores = np.where((parts[:, None] == parts)[:, None], -np.inf, scores)
        best, targets = scores.max(axis=2), scores.argmax(axis=2)
        for place in np.argsort(-best, axis=None)[: np.isfinite(best).sum()].tolist():
            source, role_id = divmod(place, len(roles))
            role, target = roles[role_id], targets.item(place)
            scores[source, role_id, target] = -np.inf
            is_free = role != builder.binding_role and (source, role) not in builder.filled
            if is_free and builder.parts.find(source) != builder.parts.find(target):
                builder.add(Link(source, target, role, alternatives.post(source, role, target)))
                if builder.parts.count - len(idle) == 1:
                    return


def _attach_fragments(builder: _Builder, top: int) -> None:
    for number, node in enumerate(list(builder.nodes)):
        if builder.is_quantifier[number] or builder.parts.find(number) == builder.parts.find(top):
            continue
        head = number
        while (parent := builder.parents.get(builder.scopes.find(head))) is not None:
            head = parent
        if builder.is_quantifier[head]:
            head = builder.add_node(Predication(FRAGMENT, node.start, node.end, None, Sort("e")))
            builder.add(Link(head, number, "ARG", "NEQ"))
        builder.add(Link(head, top, UNDIRECTED_ROLE, "EQ"))


def _free_top(builder: _Builder, top: int, scores: Sequence[float]) -> int:
    """The best top that is no scope's argument, for only such an MRS can be scoped."""
    if builder.scopes.find(top) not in builder.parents:
        return top
    free = [
        number
        for number in range(len(scores))
        if not builder.is_quantifier[number] and builder.scopes.find(number) not in builder.parents
    ]
    if free:
        return max(free, key=scores.__getitem__)
    spans = [node[1:3] for node in builder.nodes if node.start != NO_SPAN] or [(NO_SPAN, NO_SPAN)]
    start, end = min(start for start, _ in spans), max(end for _, end in spans)
    fragment = builder.add_node(Predication(FRAGMENT, start, end, None, Sort("e")))
    builder.add(Link(fragment, top, "ARG", "NEQ"))
    return fragment


def _free_representatives(builder: _Builder) -> None:
    """A link to a scope means its node that has no argument in it, or under its other nodes.

    Where every node has one, the node with the least sure of them gives its up.
    """
    scopes = [builder.scopes.find(node) for node in range(len(builder.nodes))]
    inward: dict[int, list[Link]] = {}
    for link in builder.links:
        if link.post not in _SCOPAL and link.role != UNDIRECTED_ROLE:
            node = link.target
            while scopes[node] != scopes[link.source] and scopes[node] in builder.parents:
                node = builder.parents[scopes[node]]
            if scopes[node] == scopes[link.source] and node != link.source:
                inward.setdefault(link.source, []).append(link)
    settled = {scope for node, scope in enumerate(scopes) if node not in inward}
    for node in reversed(inward):
        if scopes[node] not in settled:
            settled.add(scopes[node])
            for link in inward[node]:
                builder.links.remove(link)
                if link.post == "EQ":
                    builder.links.append(link._replace(role=UNDIRECTED_ROLE))
