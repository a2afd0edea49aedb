"""Crossing arcs for a parser that cannot build them (Nivre and Nilsson 2005, head scheme).

In "A hearing is scheduled on it", the arc from "hearing" to "it" passes over the root.
`lift` hands "it" up to "scheduled" and notes the label of the head that it came from.
After parsing, `lower` looks under "scheduled" for the nearest word with that label.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .trees import children_of


class Relation(NamedTuple):
    label: str
    lifted_from: str = ""  # the label of the true head


def crossing_arcs(heads: Sequence[int]) -> list[int]:
    """The words whose arc spans a word that their head does not dominate."""
    children = children_of(heads)
    # Numbered in depth-first order, the words under a head are one range.
    order = []
    stack = [word for word, head in enumerate(heads) if word == head]
    while stack:
        order.append(stack.pop())
        stack.extend(children[order[-1]])
    rank, size = [0] * len(heads), [1] * len(heads)
    for number, word in reversed(list(enumerate(order))):
        rank[word] = number
        if heads[word] != word:
            size[heads[word]] += size[word]
    return [
        word
        for word, head in enumerate(heads)
        if (between := rank[min(word, head) + 1 : max(word, head)])
        and (min(between) < rank[head] or max(between) >= rank[head] + size[head])
    ]


def lift(heads: Sequence[int], labels: Sequence[str]) -> tuple[list[int], list[Relation]]:
    """Make a tree projective, lifting the shortest crossing arc first.

    >>> lift([1, 3, 3, 3, 5, 1], ["det", "nsubj", "aux", "ROOT", "case", "nmod"])[1][5]
    Relation(label='nmod', lifted_from='nsubj')
    """
    lifted = list(heads)
    while crossing := crossing_arcs(lifted):
        word = min(crossing, key=lambda w: abs(w - lifted[w]))
        lifted[word] = lifted[lifted[word]]
    return lifted, [
        Relation(label, "" if head == new_head else labels[head])
        for label, head, new_head in zip(labels, heads, lifted, strict=True)
    ]


def lower(heads: Sequence[int], relations: Sequence[Relation]) -> list[int]:
    """Undo `lift` as far as the labels allow. The result is always a tree."""
    lowered = list(heads)
    lifted = [word for word, relation in enumerate(relations) if relation.lifted_from]
    # A word's true head may come within reach only once another word is lowered.
    while remaining := [word for word in lifted if not _lower_one(word, lowered, relations)]:
        if remaining == lifted:
            break
        lifted = remaining
    return lowered


def _lower_one(word: int, heads: list[int], relations: Sequence[Relation]) -> bool:
    children = children_of(heads)
    level = [sibling for sibling in children[heads[word]] if sibling != word]
    while level:
        if matches := [w for w in level if relations[w].label == relations[word].lifted_from]:
            heads[word] = min(matches, key=lambda match: abs(match - word))
            return True
        level = [child for parent in level for child in children[parent]]
    return False
