"""Elementary Dependency Matching, as PyDelphin computes it."""

from __future__ import annotations

from collections.abc import Iterable

from delphin import edm

from . import conversion
from .graph import SentenceGraph
from .structure import DMRS

Pair = tuple[SentenceGraph | None, SentenceGraph | None]  # gold and predicted


def score_edm(pairs: Iterable[Pair]) -> dict[str, float]:
    """`edm_*` counts predicates, arguments, constants and tops; `edm_props_f` adds properties."""
    golds, tests = [], []
    for gold, test in pairs:
        framework = next(graph.structure.framework for graph in (gold, test) if graph)
        convert = conversion.to_dmrs if framework == DMRS else conversion.to_eds
        golds.append(gold and convert(gold))
        tests.append(test and convert(test))
    precision, recall, f_score = edm.compute(golds, tests, property_weight=0)
    with_properties = edm.compute(golds, tests).fscore
    return {"edm_p": precision, "edm_r": recall, "edm_f": f_score, "edm_props_f": with_properties}
