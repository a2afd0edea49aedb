"""Scoring derivations. Words are matched by their characters, so the tokens may differ."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from itertools import accumulate, pairwise
from typing import Any

from .dependencies import Dependency
from .derivation import Derivation


def dependency_f1(gold: Collection[Dependency], test: Collection[Dependency]) -> float:
    """Of one sentence; 1 if neither has any."""
    total = len(gold) + len(test)
    return 2 * len(set(gold).intersection(test)) / total if total else 1.0


def score_derivations(
    pairs: Iterable[tuple[Derivation | None, Derivation | None]],
) -> dict[str, float]:
    """The pairs are gold and predicted. Fragments count with the dependencies that they have."""
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for pair in pairs:
        gold, test = map(_facts, pair)
        for kind in {*gold, *test}:
            found = gold[kind] & test[kind]
            totals[kind].update(gold=gold[kind].total(), test=test[kind].total(), hit=found.total())
        if pair[0] is not None:
            totals["spanning"].update(gold=1, hit=pair[1] is not None and not pair[1].is_fragmented)

    def measures(kind: str) -> tuple[float, float, float]:
        hit, gold, test = (totals[kind][name] for name in ("hit", "gold", "test"))
        return hit / (test or 1), hit / (gold or 1), 2 * hit / (gold + test or 1)

    return {
        **dict(zip(["ccg_lp", "ccg_lr", "ccg_lf"], measures("labelled"), strict=True)),
        **dict(zip(["ccg_up", "ccg_ur", "ccg_uf"], measures("unlabelled"), strict=True)),
        "ccg_cat_acc": measures("category")[1],
        "ccg_bracket_f": measures("bracket")[2],
        "ccg_coverage": measures("spanning")[1],
    }


def _facts(derivation: Derivation | None) -> dict[str, Counter[Any]]:
    facts: dict[str, Counter[Any]] = defaultdict(Counter)
    if derivation is None:
        return facts
    offsets = list(accumulate((len("".join(word.split())) for word in derivation.words), initial=0))
    words = list(pairwise(offsets))
    for node, start, end in derivation.spans():
        if not node.is_fragmented:
            kind = "category" if node.is_leaf else "bracket"
            facts[kind][node.category, offsets[start], offsets[end]] += 1
    for head, category, slot, argument in derivation.dependencies:
        facts["labelled"][words[head], category, slot, words[argument]] += 1
        facts["unlabelled"][words[head], words[argument]] += 1
    return facts
