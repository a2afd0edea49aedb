"""Training for expected F1 (Xu, Auli and Clark, 2016).

The beam's finished derivations get probabilities by a softmax over their scores, and the objective
is the mean, under those, of each one's labelled dependency F1. The search itself needs no gradient:
its derivations are scored again, as given sequences.
"""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from .beam import Hypothesis
from .model import CCGModel, Encoding, GoldDerivation
from .scoring import dependency_f1
from .search import Search, Searcher


def expected_f1(scores: Tensor, f1s: Tensor) -> Tensor:
    """Of one sentence's derivations.

    >>> round(float(expected_f1(torch.tensor([-0.6, -1.5, -4.96]), torch.tensor([67, 81, 90]))), 2)
    71.22
    """
    return (scores.softmax(0) * f1s).sum()


def expected_f1_loss(
    model: CCGModel,
    gold: Sequence[GoldDerivation],
    vectors: Sequence[Tensor] | None,
    search: Search,
) -> Tensor:
    """The taggers go on learning by cross-entropy, since their encoder is changing under them."""
    words = [item.words for item in gold]
    was_training = model.training
    with torch.no_grad():
        model.eval()  # the beam is the one that parsing would have
        try:
            beams = Searcher(model, model.encode(words, vectors), search).beam()
        finally:
            model.train(was_training)
    encoding = model.encode(words, vectors)
    return model.tagging_loss(encoding, gold) + risk(model, encoding, gold, beams)


def risk(
    model: CCGModel,
    encoding: Encoding,
    gold: Sequence[GoldDerivation],
    beams: Sequence[Sequence[Hypothesis]],
) -> Tensor:
    """One less the expected F1, summed over sentences, each of which counts for its length."""
    total = encoding.states.new_zeros(())
    rows = [row for row, beam in enumerate(beams) for _ in beam]
    if not rows:
        return total
    scores = model.score_sequences(encoding, rows, [steps for beam in beams for _, steps in beam])
    for item, beam, own in zip(gold, beams, scores.split(list(map(len, beams))), strict=True):
        if beam:
            wanted, no_tags = item.derivation().dependencies, [0] * len(item)
            found = (model.grammar.build(steps, item.words, no_tags) for _, steps in beam)
            f1s = own.new_tensor([dependency_f1(wanted, tree.dependencies) for tree in found])
            total = total + len(item) * (1 - expected_f1(own, f1s))
    return total
