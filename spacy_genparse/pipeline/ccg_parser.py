"""The `ccg_parser` component: a CCG derivation for every sentence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from thinc.api import Model, Optimizer
from torch import Tensor

from ..ccg.derivation import Derivation
from ..ccg.expected_f1 import expected_f1_loss
from ..ccg.model import MAX_LENGTH, CCGModel
from ..ccg.search import MAX_BEAM_WIDTH, Search, parse, parse_in_pieces
from ..errors import UsageError, check_count
from ..nn.network import Network
from . import architectures  # noqa: F401  (it registers what the config names)
from .ccg_annotations import annotate, attach_tokens
from .ccg_gold import gold_derivations, score_ccg
from .component import Gold, SentenceComponent, remembered
from .loading import open_pipeline
from .sentences import Sentence
from .word_vectors import load_word_vectors

CROSS_ENTROPY, EXPECTED_F1 = "cross-entropy", "expected-f1"
# `n_best` lets words have less likely categories, or short sentences would have few derivations.
_N_BEST_CUTOFF = 1e-6

_find_gold = remembered(gold_derivations)


class CCGParser(SentenceComponent):
    """A shift-reduce parser for Combinatory Categorial Grammar, with beam search."""

    factory_name = "ccg_parser"
    packaged_kind = None
    model_class = CCGModel
    length_limit = MAX_LENGTH

    def __init__(
        self,
        nlp: Language,
        model: Model,
        name: str = "ccg_parser",
        *,
        beam_width: int = 8,
        cutoff: float = 0.001,
        objective: str = CROSS_ENTROPY,
        xf1_rate: float = 0.1,
        max_length: int = 128,
        device: str = "auto",
        batch_words: int = 4000,
        scorer: Callable[..., dict[str, Any]] | None = score_ccg,
    ) -> None:
        if not 1 <= beam_width <= MAX_BEAM_WIDTH:
            raise UsageError(f"beam_width must be from 1 to {MAX_BEAM_WIDTH}, not {beam_width}")
        if not 0 <= cutoff <= 1:
            raise UsageError(f"cutoff must be from 0 to 1, not {cutoff}")
        if not xf1_rate > 0:
            raise UsageError(f"xf1_rate must be positive, not {xf1_rate}")
        if objective not in (CROSS_ENTROPY, EXPECTED_F1):
            raise UsageError(
                f"objective must be {CROSS_ENTROPY!r} or {EXPECTED_F1!r}, not {objective!r}"
            )
        super().__init__(
            nlp,
            model,
            name,
            max_length=max_length,
            device=device,
            batch_words=batch_words,
            scorer=scorer,
        )
        self.beam_width = beam_width
        self.cutoff = cutoff
        self.objective = objective
        self.xf1_rate = xf1_rate
        self._warmup_steps = 0  # that are left

    def analyse(
        self, sentences: Sequence[Sentence], vectors: Sequence[Tensor] | None
    ) -> list[Derivation]:
        if not sentences:
            return []
        return parse_in_pieces(
            self.network,
            [sentence.words for sentence in sentences],
            vectors,
            Search(self.beam_width, self.cutoff),
            max_length=self.max_length,
            batch_words=self.batch_words,
        )

    def annotate(self, doc: Doc, analyses: Sequence[tuple[Sentence, Derivation]]) -> None:
        annotate(doc, analyses)

    def find_gold(self, example: Example, skipped: Counter[str]) -> list[Gold]:
        return _find_gold(example, skipped)

    def n_best(
        self,
        sent: Span | Doc,
        k: int,
        categories: Mapping[int, str] | Sequence[str | None] | None = None,
        root: str | None = None,
    ) -> list[Derivation]:
        """Up to `k` distinct derivations, best first. Without constraints, the first is the Doc's.

        `categories` fixes those of some words, by their position among the leaves.
        """
        check_count("k", k)
        if k > MAX_BEAM_WIDTH:
            raise UsageError(f"k must be at most {MAX_BEAM_WIDTH}, not {k}")
        sentence, rows = self._prepare(sent)
        vectors, words = None if rows is None else [rows], sentence.words
        fixed = _by_position(categories, len(words))
        if not isinstance(root, str | None):
            raise UsageError(f"root must be a category as a string, not {root!r}")
        search = Search(max(k, self.beam_width), min(self.cutoff, _N_BEST_CUTOFF), k, fixed, root)
        is_whole = 0 < len(words) <= self.max_length
        if search.is_constrained and not is_whole:
            raise UsageError(f"constraints need a sentence of 1 to {self.max_length} words")
        if not k or not len(sentence):
            return []
        found = parse(self.network, search, [words], vectors)[0] if is_whole else []
        if not search.is_constrained:
            found = _behind(self.analyse([sentence], vectors)[0], found)
        return [attach_tokens(derivation, sent[:]) for derivation in found[:k]]

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        word_vectors: str | None = None,
        start_from: str | None = None,
        warmup_steps: int = 0,
    ) -> None:
        """`start_from` names a trained pipeline, whose network is taken over.

        Otherwise a new one is built, from `word_vectors` if given, and whatever the objective,
        its first `warmup_steps` updates are by cross-entropy.
        """
        check_count("warmup_steps", warmup_steps)
        trained = self._network_of(start_from) if start_from else None
        vectors = {} if trained else load_word_vectors(word_vectors)

        def build(gold: Sequence[Any], vector_width: int) -> Network:
            model_class = self._shim.network_class
            assert issubclass(model_class, CCGModel)
            self._warmup_steps = 0 if trained else warmup_steps
            return trained or model_class.for_data(gold, self._shim.settings, vector_width, vectors)

        self._initialize(get_examples, build)

    def _network_of(self, pipeline: str) -> Network:
        pipes = (pipe for _, pipe in open_pipeline(pipeline).pipeline)
        source = next((pipe for pipe in pipes if isinstance(pipe, CCGParser)), None)
        if source is None or type(source.network) is not self._shim.network_class:
            raise UsageError(f"the pipeline {pipeline!r} has no ccg_parser of this architecture")
        if source.model.layers or self.model.layers:
            raise UsageError("start_from cannot carry a tok2vec layer; `source` the component")
        network: Network = source.network
        return network

    @property
    def _seeks_f1(self) -> bool:
        return self.objective == EXPECTED_F1 and not self._warmup_steps

    def finish_update(self, sgd: Optimizer) -> None:
        # A rate that suits the warm-up would undo what it has learnt.
        self._shim.rate_factor = self.xf1_rate if self._seeks_f1 else 1.0
        super().finish_update(sgd)
        self._warmup_steps = max(0, self._warmup_steps - 1)

    def _loss(self, network: Any, gold: Sequence[Any], vectors: Sequence[Tensor] | None) -> Tensor:
        if not self._seeks_f1:
            return super()._loss(network, gold, vectors)
        search = Search(self.beam_width, self.cutoff, self.beam_width)
        return expected_f1_loss(network, gold, vectors, search)


def _by_position(categories: Any, length: int) -> dict[int, str]:
    if isinstance(categories, list | tuple) and len(categories) == length:
        categories = dict(enumerate(categories))
    if not isinstance(categories, Mapping | None):
        raise UsageError(f"categories must be a dict by position, or a list of {length}")
    fixed = {place: name for place, name in (categories or {}).items() if name is not None}
    for position, category in fixed.items():
        if position not in range(length):
            raise UsageError(f"there is no word at position {position!r}; there are {length}")
        if not isinstance(category, str):
            raise UsageError(f"a category must be a string, not {category!r}")
    return {int(position): category for position, category in fixed.items()}


def _behind(own: Derivation, found: list[Derivation]) -> list[Derivation]:
    """A wider search can beat the Doc's own derivation, which must still head a sorted list."""
    if own.is_fragmented:
        return [own]
    others = (d for d in found if d != own and not d.is_fragmented)
    return [own, *(d for d in others if (d.score or 0) <= (own.score or 0))]


@Language.factory(
    "ccg_parser",
    assigns=[
        "token.is_sent_start",
        "doc.sents",
        "token._.ccg_category",
        "span._.ccg_derivation",
        "doc._.ccg_derivations",
    ],
    default_config={
        "model": {"@architectures": "spacy_genparse.LSTMShiftReduce.v1"},
        "beam_width": 8,
        "cutoff": 0.001,
        "objective": CROSS_ENTROPY,
        "xf1_rate": 0.1,
        "max_length": 128,
        "device": "auto",
        "batch_words": 4000,
        "scorer": {"@scorers": "spacy_genparse.ccg_parser_scorer.v1"},
    },
    default_score_weights={
        "ccg_lf": 1.0,
        **dict.fromkeys(["ccg_cat_acc", "ccg_bracket_f", "ccg_coverage"], 0.0),
    },
)
def make_ccg_parser(
    nlp: Language,
    name: str,
    model: Model,
    beam_width: int,
    cutoff: float,
    objective: str,
    xf1_rate: float,
    max_length: int,
    device: str,
    batch_words: int,
    scorer: Callable[..., dict[str, Any]] | None,
) -> CCGParser:
    return CCGParser(
        nlp,
        model,
        name,
        beam_width=beam_width,
        cutoff=cutoff,
        objective=objective,
        xf1_rate=xf1_rate,
        max_length=max_length,
        device=device,
        batch_words=batch_words,
        scorer=scorer,
    )
