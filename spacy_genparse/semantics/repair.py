"""Making a model's choices into a well-formed graph.

Links are accepted in order of confidence, while they keep these rules:

- a node has one link for each role;
- a quantifier binds one instance, and an instance has one quantifier;
- in DMRS, nodes joined by EQ are one scope, and scopal links (H, HEQ) make the scopes a forest.
  An argument that would break this is kept, as a plain one (NEQ).

Then what is left unbound is bound, and what is left apart is joined by the best unused link.
In DMRS, a part that no such link reaches joins the top's scope, as a fragment does.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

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

INSTANCE = "x"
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
    def __init__(self, draft: Structure) -> None:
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
        elif post and not self._keeps_scopes(source, target, post):
            # A quantifier has no variable of its own to be an argument.
            if role == UNDIRECTED_ROLE or self.is_quantifier[target]:
                return False
            link = link._replace(post="NEQ")
        if role != UNDIRECTED_ROLE:
            self.filled.add((source, role))
        self.parts.join(source, target)
        self.links.append(link)
        return True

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


def repair(draft: Structure, alternatives: Alternatives) -> Structure:
    """`draft` has its links best first, and a top that is no quantifier."""
    builder = _Builder(draft)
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
        if draft.framework == DMRS and draft.top is not None:
            _attach_fragments(builder, draft.top)

    nodes = builder.nodes
    kept = [number for number in range(len(nodes)) if number not in idle]
    kept.sort(key=lambda n: (nodes[n].start == NO_SPAN, nodes[n].start, -nodes[n].end))
    return replace(draft, nodes=nodes, links=builder.links).reordered(kept)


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
