"""Scoring `genparser`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any

from spacy.scorer import Scorer
from spacy.tokens import Token
from spacy.training import Example
from spacy.util import registry

from .dependency_annotations import doc_log_prob


def _universal_label(token: Token, attribute: str) -> str:
    return token.dep_.partition(":")[0]


def score_genparser(examples: Iterable[Example], **_: Any) -> dict[str, Any]:
    """Attachment scores as in the UD shared tasks: punctuation counts, and subtypes do not.

    Perplexity counts each sentence's end as a word, and includes the spelling of unknown words.
    """
    examples = list(examples)
    scores = Scorer.score_deps(examples, "dep", getter=_universal_label)
    scores.update(Scorer.score_spans(examples, "sents", has_annotation=_has_sentences))
    scores.pop("sents_per_type", None)
    scores.update(Scorer.score_token_attr(examples, "pos"))
    scores.update(Scorer.score_token_attr(examples, "tag"))
    total, events = 0.0, 0
    for doc in (example.predicted for example in examples):
        if log_prob := doc_log_prob(doc):
            total += log_prob
            events += sum(not token.is_space for token in doc) + sum(1 for _ in doc.sents)
    scores["perplexity"] = math.exp(min(-total / events, 700)) if events else None
    return scores


def _has_sentences(doc: Any) -> bool:
    return bool(doc.has_annotation("SENT_START"))


@registry.scorers("spacy_genparse.genparser_scorer.v1")
def make_scorer() -> Callable[..., dict[str, Any]]:
    return score_genparser
