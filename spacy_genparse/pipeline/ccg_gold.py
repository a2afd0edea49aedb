"""Gold derivations from spaCy's Examples, and scoring against them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import registry

from ..ccg.derivation import Derivation
from ..ccg.grammar import MAX_UNARY_CHAIN, longest_unary_chain
from ..ccg.model import MAX_LENGTH, GoldDerivation
from ..ccg.scoring import score_derivations
from .ccg_annotations import RECORDS
from .sentences import Sentence


def _lines(doc: Doc) -> list[tuple[Span, str | None]]:
    sentences = doc.sents if len(doc) and doc.has_annotation("SENT_START") else []
    return [(span, (RECORDS.read(span) or {}).get("auto")) for span in sentences]


def gold_derivations(example: Example, skipped: Counter[str]) -> list[tuple[Sentence, Any]]:
    found = []
    for gold, line in _lines(example.reference) or [(example.reference[:], None)]:
        if line is None:
            skipped["without a derivation"] += bool(len(gold))
            continue
        derivation = Derivation.from_auto(line)
        span = example.predicted.char_span(gold.start_char, gold.end_char)
        sentence = span and Sentence.of_tokens([token.text for token in span], span.start)
        if derivation.is_fragmented:
            skipped["in fragments"] += 1
        elif not sentence or sentence.words != derivation.words:
            skipped["whose gold words are not the Doc's"] += 1
        elif len(sentence.words) > MAX_LENGTH:
            skipped[f"of over {MAX_LENGTH} words"] += 1
        elif longest_unary_chain(derivation) > MAX_UNARY_CHAIN:
            skipped[f"with over {MAX_UNARY_CHAIN} unary rules in a row"] += 1
        else:
            found.append((sentence, GoldDerivation(sentence.words, line)))
    return found


def score_ccg(examples: Iterable[Example], **_: Any) -> dict[str, Any]:
    """Compares the sentences that start at the same character."""
    pairs = []
    for example in examples:
        gold, test = (
            {span.start_char: line for span, line in _lines(doc) if line}
            for doc in (example.reference, example.predicted)
        )
        if gold:
            pairs += [(gold.get(start), test.get(start)) for start in sorted({*gold, *test})]
    scores = score_derivations((_decode(gold), _decode(test)) for gold, test in pairs)
    return scores if pairs else dict.fromkeys(scores)


def _decode(line: str | None) -> Derivation | None:
    return None if line is None else Derivation.from_auto(line)


@registry.scorers("spacy_genparse.ccg_parser_scorer.v1")
def make_scorer() -> Callable[..., dict[str, Any]]:
    return score_ccg
