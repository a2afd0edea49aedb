"""Carrying a gold tree over to another tokenisation of the same text."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from .trees import UNSPECIFIED, Tree, depths_of

Offsets = tuple[int, int]


def retokenize(
    tree: Tree, gold_spans: Sequence[Offsets], words: Sequence[str], spans: Sequence[Offsets]
) -> Tree:
    """The tree over `words`. Both lists of spans are in order and cover the same characters.

    A token that joins gold words takes the place of the highest. Of the pieces of a split
    word, the last with a letter or digit takes its place, and the others attach to that one.

    >>> gold = Tree(["e-mail", "me"], [0, 0], ["ROOT", "obj"], ["VERB", "PRON"], ["VB", "PRP"])
    >>> spans = [(0, 1), (1, 2), (2, 6), (7, 9)]
    >>> tree = retokenize(gold, [(0, 6), (7, 9)], ["e", "-", "mail", "me"], spans)
    >>> tree.heads, tree.labels
    ([2, 2, 2, 2], ['dep', 'punct', 'ROOT', 'obj'])
    """
    depths = depths_of(tree.heads)
    starts, ends = [start for start, _ in gold_spans], [end for _, end in gold_spans]
    covered = [range(bisect_right(ends, start), bisect_left(starts, end)) for start, end in spans]
    anchors = [min(gold, key=depths.__getitem__) for gold in covered]
    is_wordlike = [any(map(str.isalnum, word)) for word in words]

    candidates: list[list[tuple[bool, bool, int]]] = [[] for _ in gold_spans]
    for token, gold_words in enumerate(covered):
        for gold in gold_words:
            candidates[gold].append((anchors[token] == gold, is_wordlike[token], token))
    stand_ins = [max(tokens)[-1] for tokens in candidates]

    rows = []
    for token, gold in enumerate(anchors):
        pos, tag = tree.pos[gold], tree.tags[gold]
        if stand_ins[gold] == token:
            rows.append((stand_ins[tree.heads[gold]], tree.labels[gold], pos, tag))
        elif is_wordlike[token]:
            rows.append((stand_ins[gold], UNSPECIFIED, pos, tag))
        else:
            rows.append((stand_ins[gold], "punct", pos and "PUNCT", ""))
    return Tree(words, *(list(column) for column in zip(*rows, strict=True)))
