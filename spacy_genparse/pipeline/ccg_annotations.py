"""Writing derivations to a Doc, and the getters that read them back."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache

from spacy.attrs import IDX
from spacy.tokens import Doc, Span, Token

from ..ccg.derivation import Derivation
from .records import RecordStore, stale
from .sentences import Sentence, mark_sentences

# Gold derivations lie where the parser's would, so parsed Docs can be learnt from too.
RECORDS = RecordStore("ccg_record", version=1)


def annotate(doc: Doc, parses: Sequence[tuple[Sentence, Derivation]]) -> None:
    RECORDS.clear(doc)
    if not len(doc):
        return
    mark_sentences(doc, [sentence.start for sentence, _ in parses])
    offsets = doc.to_array(IDX).tolist()
    for sentence, derivation in parses:
        span = doc[sentence.start : sentence.end]
        record = {
            "starts": [offsets[i] - span.start_char for i in sentence.token_indices],
            "auto": derivation.to_auto(),
            "score": derivation.score,
            "log_prob": derivation.log_prob,
        }
        RECORDS.write(doc, span.start_char, span.end_char, "".join(sentence.words), record)


def attach_tokens(derivation: Derivation, span: Span) -> Derivation:
    words = [token for token in span if not token.text.isspace()]
    if [token.text for token in words] != derivation.words:
        raise stale(f"the sentence at character {span.start_char} has new tokens")
    for leaf, token in zip(derivation.leaves, words, strict=True):
        leaf.token = token
    return derivation


def span_derivation(span: Span) -> Derivation | None:
    record = RECORDS.read(span)
    if record is None:
        return None
    derivation = Derivation.from_auto(record["auto"])
    derivation.score, derivation.log_prob = record["score"], record["log_prob"]
    return attach_tokens(derivation, span)


def doc_derivations(doc: Doc) -> tuple[Derivation, ...] | None:
    if not doc.has_annotation("SENT_START"):
        return None
    found = [span_derivation(sentence) for sentence in doc.sents] if len(doc) else []
    derivations = tuple(derivation for derivation in found if derivation is not None)
    return derivations if len(derivations) == len(found) else None


def token_category(token: Token) -> str | None:
    found = None if token.text.isspace() else RECORDS.read_around(token)
    if found is None:
        return None
    start_char, record = found
    start, starts, leaves = token.idx - start_char, record["starts"], _leaves(record["auto"])
    position = bisect_left(starts, start)
    if starts[position : position + 1] != [start] or leaves[position].word != token.text:
        raise stale(f"the token {token.text!r} was merged or split")
    return leaves[position].category


# Every token of a sentence asks for the same leaves.
@lru_cache(maxsize=8)
def _leaves(auto: str) -> tuple[Derivation, ...]:
    return Derivation.from_auto(auto).leaves
