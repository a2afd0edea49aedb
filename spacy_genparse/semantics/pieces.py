"""Sentences of any length, in bounded memory and linear time.

A long sentence is cut into pieces, after punctuation where there is some, and each is parsed as a
sentence. In DMRS, the tops of later pieces join the scope of the first.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice, pairwise

from torch import Tensor

from ..nn.batching import map_batches
from .model import GraphModel
from .structure import DMRS, UNDIRECTED_ROLE, Link, Predication, Structure

_BREAKS = frozenset(",;:.!?—–")


def parse_in_pieces(
    model: GraphModel,
    sentences: Sequence[Sequence[str]],
    vectors: Sequence[Tensor] | None,
    *,
    max_length: int,
    batch_words: int,
) -> list[Structure]:
    cuts = [_cuts(words, max_length) for words in sentences]
    pieces = [(i, slice(*ends)) for i, places in enumerate(cuts) for ends in pairwise(places)]

    def parse_batch(batch: list[int]) -> list[Structure]:
        chosen = [pieces[number] for number in batch]
        rows = None if vectors is None else [vectors[i][part] for i, part in chosen]
        return model.parse([sentences[i][part] for i, part in chosen], rows)

    lengths = [part.stop - part.start for _, part in pieces]
    parsed = iter(map_batches(parse_batch, lengths, batch_words))
    framework = model.inventory.framework
    return [_join(framework, list(islice(parsed, len(places) - 1)), places) for places in cuts]


def _cuts(words: Sequence[str], max_length: int) -> list[int]:
    cuts = [0]
    while len(words) - cuts[-1] > max_length:
        places = range(cuts[-1] + max_length, cuts[-1] + max_length // 2, -1)
        cuts.append(next((place for place in places if words[place - 1] in _BREAKS), places[0]))
    return [*cuts, len(words)] if words else cuts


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
