"""A derivation drawn as in the literature, in text of fixed width."""

from __future__ import annotations

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate

from ..derivation import Derivation
from .escaping import escape_controls

_GAP = 2


def encode(derivation: Derivation) -> str:
    """Fragments are drawn one below another."""
    if derivation.is_fragmented:
        return "\n\n".join(map(encode, derivation.children))
    words = list(map(escape_controls, derivation.words))
    widths = [_width(word) + _GAP for word in words]
    rows: dict[int, list[tuple[Derivation, int, int]]] = defaultdict(list)
    heights: dict[int, int] = {}
    for node, start, end in derivation.spans():
        heights[id(node)] = max((heights[id(child)] + 1 for child in node.children), default=0)
        rows[heights[id(node)]].append((node, start, end))
        needed = max(len(node.category), len(_label(node)) + 1) + _GAP
        widths[end - 1] += max(0, needed - sum(widths[start:end]))
    edges = list(accumulate(widths, initial=0))

    lines = ["".join(w + " " * (size - _width(w)) for w, size in zip(words, widths, strict=True))]
    for height in sorted(rows):
        bars = categories = ""
        for node, start, end in rows[height]:
            size = edges[end] - edges[start] - _GAP
            bars = bars.ljust(edges[start]) + _label(node).rjust(size, "-")
            categories = categories.ljust(edges[start]) + node.category
        lines += bars, categories
    return "\n".join(line.rstrip() for line in lines)


def write(derivations: Iterable[Derivation]) -> Iterator[str]:
    for number, derivation in enumerate(derivations, start=1):
        yield f"# {number}{' (fragments)' * derivation.is_fragmented}\n{encode(derivation)}\n\n"


def _label(node: Derivation) -> str:
    return "" if node.is_leaf else node.rule


def _width(word: str) -> int:
    visible = (c for c in word if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)
