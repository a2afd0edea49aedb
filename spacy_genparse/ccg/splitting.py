r"""Splitting a treebank's joined words, such as `New~York`, as a tokenizer would.

The last piece with a letter or digit keeps the category. The pieces before it become modifiers,
and punctuation is absorbed:

    well-known        well         -    known
       N/N        (N/N)/(N/N)      ,     N/N
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from .category import FORWARD, Category, functor, parse_category
from .derivation import NO_TAG, Derivation
from .rules import MAX_DEGREE

JOINER = "~"
_JOINED = re.compile(r"\w[-~]\w|\.~\w")
_ABSORBED = ","


def split_words(derivation: Derivation, tokenize: Callable[[str], Sequence[str]]) -> Derivation:
    def build(node: Derivation, children: list[Derivation]) -> Derivation:
        if node.word is None:
            return Derivation(node.category, tuple(children), node.head)
        if not _JOINED.search(node.word):
            return node
        return _split(node, tokenize(node.word.replace(JOINER, " ")))

    return derivation.fold(build) if any(map(_JOINED.search, derivation.words)) else derivation


def _split(leaf: Derivation, pieces: Sequence[str]) -> Derivation:
    groups: list[list[str]] = []  # each a word, and the punctuation after it
    for piece in filter(str.strip, pieces):
        if groups and not any(map(str.isalnum, piece)):
            groups[-1].append(piece)
        else:
            groups.append([piece])
    modifier = _modifier_of(parse_category(leaf.category)).text
    tree = _absorb(replace(leaf, word=groups[-1][0]), groups[-1][1:])
    for word, *marks in reversed(groups[:-1]):
        first = _absorb(Derivation(modifier, word=word, tag=NO_TAG), marks)
        tree = Derivation(leaf.category, (first, tree), 1)
    return tree


def _absorb(tree: Derivation, marks: Sequence[str]) -> Derivation:
    for mark in marks:
        tree = Derivation(tree.category, (tree, Derivation(_ABSORBED, word=mark)))
    return tree


def _modifier_of(category: Category) -> Category:
    """One that the treebank is likely to have: it composes over the arguments to the right."""
    spine = category.spine[: MAX_DEGREE + 1]
    core = next((c for c in spine if c.slash != FORWARD or c.is_modifier), spine[-1])
    if core.spine[-1].feature != "adj":
        core = parse_category(core.shape)
    return functor(core, FORWARD, core)
