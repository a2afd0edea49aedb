"""Dependency trees. Heads are indices into the sentence, and the root points at itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

ROOT = "ROOT"
UNSPECIFIED = "dep"  # the label of an arc that no model chose


@dataclass(frozen=True)
class Tree:
    """An annotated sentence. A missing part of speech is ""."""

    words: Sequence[str]
    heads: Sequence[int]
    labels: Sequence[str]
    pos: Sequence[str]
    tags: Sequence[str]

    def __len__(self) -> int:
        return len(self.words)


def children_of(heads: Sequence[int]) -> list[list[int]]:
    children: list[list[int]] = [[] for _ in heads]
    for word, head in enumerate(heads):
        if head != word:
            children[head].append(word)
    return children


def top_down(heads: Sequence[int]) -> list[int]:
    """The words under a root, each after its head. Words in or under a cycle are left out."""
    children = children_of(heads)
    order = [word for word, head in enumerate(heads) if word == head]
    for word in order:
        order.extend(children[word])
    return order


def find_fault(heads: Sequence[int]) -> tuple[int, str] | None:
    """A word at which the heads fail to make one tree, and why.

    >>> find_fault([1, 1, 1]), find_fault([0, 2, 1])
    (None, (1, 'the heads form a cycle'))
    """
    for word, head in enumerate(heads):
        if not 0 <= head < len(heads):
            return word, "the head is outside the sentence"
    roots = [word for word, head in enumerate(heads) if word == head]
    if len(roots) > 1:
        return roots[1], "the sentence has more than one root"
    if unreached := set(range(len(heads))).difference(top_down(heads)):
        return min(unreached), "the heads form a cycle" if roots else "the sentence has no root"
    return None


def depths_of(heads: Sequence[int]) -> list[int]:
    depths = [-1] * len(heads)
    for word in top_down(heads):
        depths[word] = depths[heads[word]] + 1
    return depths


def subtree_ends(heads: Sequence[int]) -> list[int]:
    """The last word under each word."""
    ends = list(range(len(heads)))
    for word in reversed(top_down(heads)):
        ends[heads[word]] = max(ends[heads[word]], ends[word])
    return ends
