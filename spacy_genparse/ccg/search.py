"""From words to derivations.

1. The supertagger proposes the categories that are within a factor `cutoff` of each word's best.
2. A beam searches the derivations over those.
3. If it finds none that spans the sentence, a chart searches a wider choice of categories. A wider
   beam then looks for the best attachments over the categories that the chart chose.
4. If even the chart finds none, its best fragments are the result.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from ..errors import UsageError
from ..nn.batching import map_pieces
from .beam import Hypothesis, Lattice, beam_search
from .category import parse_category
from .derivation import Derivation
from .grammar import SHIFT, Grammar
from .model import CCGModel, Encoding

MAX_BEAM_WIDTH = 1000

_MAX_SHIFTS = 8
_MARGIN = 8.0
_WIDENING = 4
# The chart's attempts: the most words, how many categories each may have, and how many a cell may.
_CHARTS = ((math.inf, 4, 12), (60, 16, 32))


@dataclass(frozen=True)
class Search:
    width: int
    cutoff: float
    keep: int = 1
    # Constraints, for a single sentence.
    categories: Mapping[int, str] = field(default_factory=dict)
    root: str | None = None

    @property
    def is_constrained(self) -> bool:
        return bool(self.categories) or self.root is not None


def parse_in_pieces(
    model: CCGModel,
    sentences: Sequence[Sequence[str]],
    vectors: Sequence[Tensor] | None,
    search: Search,
    *,
    max_length: int,
    batch_words: int,
) -> list[Derivation]:
    """The best derivation of each. The pieces of a long sentence are fragments."""
    parsed = map_pieces(partial(parse, model, search), sentences, vectors, max_length, batch_words)
    derivations = []
    for pieces, _ in parsed:
        best = [ranked[0] for ranked in pieces]
        derivations.append(_scored(Derivation.of_fragments(best), sum(d.score or 0 for d in best)))
    return derivations


@torch.no_grad()
def parse(
    model: CCGModel,
    search: Search,
    sentences: Sequence[Sequence[str]],
    vectors: Sequence[Tensor] | None,
) -> list[list[Derivation]]:
    """Each sentence's derivations, best first. If none spans it, there is one, of fragments."""
    encoding = model.encode(sentences, vectors)
    searcher = Searcher(model, encoding, search)
    found = searcher.beam()
    if failed := [i for i, hypotheses in enumerate(found) if not hypotheses]:
        for i, hypotheses in zip(failed, searcher.widen(failed), strict=True):
            found[i] = hypotheses
    return [
        [_scored(model.grammar.build(steps, words, tags), score) for score, steps in hypotheses]
        for hypotheses, words, tags in zip(
            found, sentences, encoding.tags.argmax(-1).tolist(), strict=True
        )
    ]


def _scored(derivation: Derivation, score: float) -> Derivation:
    derivation.score = derivation.log_prob = float(score)
    return derivation


class Searcher:
    def __init__(self, model: CCGModel, encoding: Encoding, search: Search) -> None:
        self.model, self.encoding, self.search = model, encoding, search
        self.roots = _permitted_roots(model.grammar, search.root)
        self._log_probs = encoding.supertags.log_softmax(-1)
        for position, category in search.categories.items():
            self._log_probs[:, position] = -torch.inf
            self._log_probs[:, position, _lexical_id(model.grammar, category)] = 0

    def beam(self) -> list[list[Hypothesis]]:
        shifts, _ = _propose(self._log_probs, _MAX_SHIFTS, self.search.cutoff)
        return self._beam(np.arange(len(shifts)), shifts, self.search)

    def _beam(self, rows: np.ndarray, shifts: np.ndarray, search: Search) -> list[list[Hypothesis]]:
        lattice = Lattice(rows, self.encoding.lengths[rows], shifts, self.roots)
        return beam_search(
            self.model.grammar,
            self.model.scorer(self.encoding),
            lattice,
            width=search.width,
            margin=_MARGIN if search.keep == 1 and not search.is_constrained else math.inf,
            keep=search.keep,
        )

    def widen(self, rows: list[int]) -> list[list[Hypothesis]]:
        from .chart import chart_parse  # numba is imported on first use

        sequences = []
        shifts = np.zeros((len(rows), self.encoding.lengths.max(), 1), dtype=np.int64)
        for chosen, row in zip(shifts, rows, strict=True):
            length = self.encoding.lengths[row]
            for max_length, options, cell_size in _CHARTS:
                if length <= max_length:
                    proposed = _propose(self._log_probs[row, :length], options, 0.0)
                    steps, spans = chart_parse(self.model.grammar, *proposed, self.roots, cell_size)
                    if spans:
                        chosen[:length, 0] = [result for action, result in steps if action == SHIFT]
                        break
            if not spans and self.search.is_constrained:
                raise UsageError("no derivation that meets the constraints was found")
            sequences.append(steps)

        wider = replace(self.search, width=_WIDENING * self.search.width)
        scores = self.model.score_sequences(self.encoding, rows, sequences).tolist()
        found = self._beam(np.array(rows), shifts, wider)
        for hypotheses, score, steps in zip(found, scores, sequences, strict=True):
            if all(steps != hypothesis.steps for hypothesis in hypotheses):
                hypotheses.append(Hypothesis(score, steps))
            hypotheses.sort(key=lambda hypothesis: -hypothesis.score)
        return [hypotheses[: self.search.keep] for hypotheses in found]


def _propose(log_probs: Tensor, most: int, cutoff: float) -> tuple[np.ndarray, np.ndarray]:
    """Each word's categories, padded with 0, and their log probabilities."""
    values, ids = log_probs.topk(min(most, log_probs.shape[-1] - 1))
    is_likely = (values - values[..., :1]).exp() >= cutoff
    return (ids * (is_likely & values.isfinite())).cpu().numpy(), values.cpu().numpy()


def _lexical_id(grammar: Grammar, category: str) -> int:
    number = grammar.category_ids.get(parse_category(category).text, grammar.lexical_count)
    if number >= grammar.lexical_count:
        raise UsageError(f"no word has the category {category} in this model; see its `labels`")
    return number


def _permitted_roots(grammar: Grammar, root: str | None) -> np.ndarray:
    if root is None:
        return np.arange(len(grammar.categories)) > 0
    wanted = parse_category(root)
    # A root without features, such as `S`, takes any.
    categories = map(parse_category, grammar.categories[1:])
    permitted = np.array([False, *(wanted.text in (c.text, c.shape) for c in categories)])
    if not permitted.any():
        raise UsageError(f"the root cannot be {root}: this model has no such category")
    return permitted
