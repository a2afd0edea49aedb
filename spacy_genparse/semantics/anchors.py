"""The one word that each node belongs to.

An abstract node can cover a whole phrase. It is anchored where its argument is, and not where the
phrase starts, so that a word's nodes depend little on how the phrase is bracketed:

    old      dog               owners
    _old_a   _dog_n            _owner_n
             udef_q <dog>      udef_q <old dog owners>
             compound <dog owners>
"""

from __future__ import annotations

from .structure import NO_SPAN, UNDIRECTED_ROLE, Structure

# The second argument of a compound, an apposition or a conjunction has only one such node.
_PREFERRED_ROLES = {"RSTR": 0, "BV": 0, "ARG2": 1}
_MAX_CHAIN = 20


def find_anchors(structure: Structure) -> list[int]:
    """The spans must count words."""
    nodes = structure.nodes
    targets: list[list[int]] = [[] for _ in nodes]
    for link in sorted(structure.links, key=lambda link: _PREFERRED_ROLES.get(link.role, 2)):
        if link.role != UNDIRECTED_ROLE:
            targets[link.source].append(link.target)
    anchors: dict[int, int] = {}

    def anchor_of(number: int, depth: int) -> int:
        if number not in anchors:
            predicate, start, end, constant, _ = nodes[number]
            anchors[number] = start  # which also ends any cycle
            if end - start != 1 and constant is None and not predicate.startswith("_"):
                for target in targets[number] if depth < _MAX_CHAIN else ():
                    found = anchor_of(target, depth + 1)
                    if found != NO_SPAN and (start == NO_SPAN or start <= found < end):
                        anchors[number] = found
                        break
        return anchors[number]

    found = [anchor_of(number, 0) for number in range(len(nodes))]
    # What is left has no span and no argument with one: it goes with the next node that has.
    following = next((anchor for anchor in reversed(found) if anchor != NO_SPAN), 0)
    for number in reversed(range(len(nodes))):
        found[number] = following = following if found[number] == NO_SPAN else found[number]
    return found
