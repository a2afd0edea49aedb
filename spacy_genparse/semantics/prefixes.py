"""Keeping a prefix's meaning: "outran" is `_out-_a_1` and `_run_v_1`, never the latter alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .lexicon import Lexicon
from .structure import DMRS, Link, Predication, Sort, Structure

_MODIFIER = Sort(
    "e",
    (("MOOD", "indicative"), ("PERF", "-"), ("PROG", "-"), ("SF", "prop"), ("TENSE", "untensed")),
)


def restore_prefixes(structure: Structure, words: Sequence[str], lexicon: Lexicon) -> Structure:
    """Give a node for a word's stem that of its prefix, if the model left that out."""
    nodes, links = list(structure.nodes), list(structure.links)
    order = []
    for number, (predicate, start, end, _, sort) in enumerate(structure.nodes):
        if end == start + 1 and predicate[0] == "_" and sort.type:
            names = lexicon.prefixes_before(predicate, words[start])
            if names and not any(n.start == start and n.predicate in names for n in nodes):
                # Only "un-" has two: `_un-_a_neg`, and for verbs `_un-_a_rvrs`.
                name = names[-1] if "_v_" in predicate else names[0]
                post = "EQ" if structure.framework == DMRS else None
                order.append(len(nodes))
                links.append(Link(len(nodes), number, "ARG1", post))
                nodes.append(Predication(name, start, end, None, _MODIFIER))
        order.append(number)
    if len(nodes) == len(structure.nodes):
        return structure
    return replace(structure, nodes=nodes, links=links).reordered(order)
