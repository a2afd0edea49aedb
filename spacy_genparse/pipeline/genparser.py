"""The `genparser` component: dependency trees, and the probability of every word."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.training import Example
from thinc.api import Model
from torch import Tensor

from ..dependency.model import (
    MAX_EXACT_LENGTH,
    DependencyModel,
    Measures,
    Parse,
    Prefix,
    RankedTree,
)
from ..dependency.pieces import PieceParser
from ..dependency.recurrent.model import RecurrentModel
from ..errors import UsageError, check_count
from ..markers import Marker
from . import architectures, dependency_scores  # noqa: F401  (they register what the config names)
from .component import Gold, SentenceComponent
from .dependency_annotations import NO_WORDS, annotate, spread_tree
from .dependency_gold import gold_trees
from .sentences import Sentence, one_sentence


class GenParser(SentenceComponent):
    """A generative dependency parser, which is also an exact, incremental language model."""

    factory_name = "genparser"
    packaged_kind = RecurrentModel.kind
    model_class = DependencyModel
    length_limit = MAX_EXACT_LENGTH

    def __init__(
        self,
        nlp: Language,
        model: Model,
        name: str = "genparser",
        *,
        lookahead: bool = True,
        max_length: int = 128,
        device: str = "auto",
        batch_words: int = 4000,
        scorer: Callable[..., dict[str, Any]] | None = dependency_scores.score_genparser,
    ) -> None:
        super().__init__(
            nlp,
            model,
            name,
            max_length=max_length,
            device=device,
            batch_words=batch_words,
            scorer=scorer,
        )
        self.lookahead = lookahead

    def analyse(
        self, sentences: Sequence[Sentence], vectors: Sequence[Tensor] | None
    ) -> list[Parse]:
        worded = [i for i, sentence in enumerate(sentences) if sentence.words]
        parses = [NO_WORDS] * len(sentences)
        if worded:
            words = [sentences[i].words for i in worded]
            rows = None if vectors is None else [vectors[i] for i in worded]
            for i, parse in zip(
                worded, self._parser.parse(words, rows, self.batch_words), strict=True
            ):
                parses[i] = parse
        return parses

    def annotate(self, doc: Doc, analyses: Sequence[tuple[Sentence, Parse]]) -> None:
        annotate(doc, analyses)

    def find_gold(self, example: Example, skipped: Counter[str]) -> list[Gold]:
        return list(gold_trees(example, skipped))

    def n_best(self, sent: Span | Doc, k: int) -> list[RankedTree]:
        """Up to `k` distinct trees, ranked by their best derivation. The first is the Doc's own."""
        check_count("k", k)
        sentence, vectors = self._prepare(sent)
        if not k or not len(sentence):
            return []
        trees = [RankedTree([], [], 0.0)]
        if sentence.words:
            trees = self._parser.n_best(sentence.words, vectors, k)
        return [RankedTree(*spread_tree(sentence, t.heads, t.labels), t.log_prob) for t in trees]

    def head_probs(self, sent: Span | Doc) -> np.ndarray:
        """The probability of each arc in the projective chart: [dependent, head].

        The diagonal holds the probability of being the root, and each row sums to 1.
        """
        sentence, vectors = self._prepare(sent)
        probs = np.zeros((len(sentence), len(sentence)))
        probs[range(len(sentence)), sentence.spread_heads(range(len(sentence.words)))] = 1.0
        if sentence.words:
            words = np.ix_(sentence.positions, sentence.positions)
            probs[words] = self._parser.head_probs(sentence.words, vectors)
        return probs

    def measures(self, sent: Span | Doc) -> list[Measures]:
        """What the parser expected before each token, from the earlier words alone."""
        _, sentence = one_sentence(sent)
        return sentence.spread(self._parser.measures(sentence.words), Measures())

    def prefix(self, words: Iterable[str | Token | Marker] = ()) -> Prefix:
        """The state after a sentence's first words, from which to go on a word at a time."""
        state: Prefix = self.network.prefix()
        for word in _as_words(words):
            state = state.extend(word)
        return state

    def sample(
        self, n: int, prefix: Iterable[str | Token] = (), seed: int | None = None
    ) -> list[Doc]:
        """`n` sentences that begin with `prefix`, drawn with their trees from the model."""
        check_count("n", n)
        if seed is not None:
            check_count("seed", seed)
        words = _as_words(prefix)
        if not all(isinstance(word, str) for word in words):
            raise UsageError("the prefix of a sample must be made of strings")
        random = np.random.default_rng(seed)
        docs = []
        for parse in self.network.sample(n, words, random, max_length=self.max_length):
            spaces = [True] * (len(parse.words) - 1) + [False]
            docs.append(Doc(self.vocab, words=parse.words, spaces=spaces))
            annotate(docs[-1], [(Sentence.of_tokens(parse.words, 0), parse)])
        return docs

    @property
    def _parser(self) -> PieceParser:
        return PieceParser(self.network, self.lookahead, self.max_length)


def _as_words(words: Iterable[str | Token | Marker]) -> list[str | Marker]:
    if isinstance(words, str):
        raise UsageError("expected a list of words, not a string; try `nlp.make_doc(text)`")
    return [word.text if isinstance(word, Token) else word for word in words]


@Language.factory(
    "genparser",
    assigns=[
        "token.head",
        "token.dep",
        "token.is_sent_start",
        "token.pos",
        "token.tag",
        "doc.sents",
        "token._.surprisal",
        "span._.end_surprisal",
        "span._.log_prob",
        "span._.parsed_in_pieces",
        "span._.dependency_arcs",
        "doc._.log_prob",
        "doc._.dependency_arcs",
    ],
    default_config={
        "model": {"@architectures": "spacy_genparse.RecurrentArcHybrid.v1"},
        "lookahead": True,
        "max_length": 128,
        "device": "auto",
        "batch_words": 4000,
        "scorer": {"@scorers": "spacy_genparse.genparser_scorer.v1"},
    },
    default_score_weights={"dep_uas": 0.5, "dep_las": 0.5, "dep_las_per_type": None},
)
def make_genparser(
    nlp: Language,
    name: str,
    model: Model,
    lookahead: bool,
    max_length: int,
    device: str,
    batch_words: int,
    scorer: Callable[..., dict[str, Any]] | None,
) -> GenParser:
    return GenParser(
        nlp,
        model,
        name,
        lookahead=lookahead,
        max_length=max_length,
        device=device,
        batch_words=batch_words,
        scorer=scorer,
    )
