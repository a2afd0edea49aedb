"""Joining the graphs of a long sentence's pieces. In DMRS, later tops join the first's scope."""

from __future__ import annotations

from collections.abc import Sequence

from torch import Tensor

from ..nn.batching import map_pieces
from .model import GraphModel
from .structure import DMRS, UNDIRECTED_ROLE, Link, Predication, Structure


def parse_in_pieces(
    model: GraphModel,
    sentences: Sequence[Sequence[str]],
    vectors: Sequence[Tensor] | None,
    *,
    max_length: int,
    batch_words: int,
) -> list[Structure]:
    parsed = map_pieces(model.parse, sentences, vectors, max_length, batch_words)
    return [_join(model.inventory.framework, pieces, starts) for pieces, starts in parsed]


def _join(framework: str, pieces: Sequence[Structure], starts: Sequence[int]) -> Structure:
    if len(pieces) < 2:
        return pieces[0] if pieces else Structure(framework)
    top = pieces[0].top
    nodes: list[Predication] = []
    links: list[Link] = []
    for piece, shift in zip(pieces, starts, strict=False):
        first = len(nodes)
        nodes += piece.shifted(shift).nodes
        links += [Link(first + s, first + t, role, post) for s, t, role, post in piece.links]
        if first and framework == DMRS and top is not None and piece.top is not None:
            links.append(Link(first + piece.top, top, UNDIRECTED_ROLE, "EQ"))
    return Structure(framework, nodes, links, top, pieces[0].index, in_pieces=True)
