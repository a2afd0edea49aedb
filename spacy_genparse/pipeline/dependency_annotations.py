"""Writing a parse to a Doc, and the getters that read it back."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

import numpy as np
from spacy.attrs import DEP, HEAD, IDX, LENGTH, POS, TAG
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc, Span, Token

from ..dependency.model import Parse
from ..dependency.trees import ROOT, UNSPECIFIED
from .records import RecordStore, is_sentence, stale
from .sentences import Sentence

RECORDS = RecordStore("genparser_record", version=1)

NO_WORDS = Parse(words=[], heads=[], labels=[], pos=[], tags=[], log_probs=[0.0])

TokenArc = tuple[Token | None, Token, str]


def spread_tree(
    sentence: Sentence, heads: Sequence[int], labels: Sequence[str]
) -> tuple[list[int], list[str]]:
    """A tree over words as one over tokens."""
    token_labels = sentence.spread(labels, UNSPECIFIED)
    if token_labels and not sentence.words:
        token_labels[0] = ROOT
    return sentence.spread_heads(heads), token_labels


def annotate(doc: Doc, parses: Sequence[tuple[Sentence, Parse]]) -> None:
    RECORDS.clear(doc)
    if not len(doc):
        return
    table: Any = doc.to_array([HEAD, DEP, POS, TAG, IDX, LENGTH])
    starts, ends = table[:, 4].tolist(), (table[:, 4] + table[:, 5]).tolist()
    offsets: list[int] = []
    labels: list[str] = []
    pos: list[str] = []
    tags: list[str] = []
    for sentence, parse in parses:
        heads, token_labels = spread_tree(sentence, parse.heads, parse.labels)
        offsets += [head - token for token, head in enumerate(heads)]
        labels += token_labels
        pos += sentence.spread(parse.pos, "SPACE")
        tags += sentence.spread(parse.tags, "_SP")
        first, words = starts[sentence.start], sentence.token_indices
        record = {
            "starts": [starts[i] - first for i in words],
            "ends": [ends[i] - first for i in words],
            "log_probs": parse.log_probs,
            "in_pieces": parse.in_pieces,
        }
        RECORDS.write(doc, first, ends[sentence.end - 1], "".join(sentence.words), record)

    add = doc.vocab.strings.add
    table[:, 0] = np.array(offsets, dtype=np.int64).astype(np.uint64)
    table[:, 1] = [add(label) for label in labels]
    for column, ids in (2, [POS_IDS[name] for name in pos]), (3, [add(tag) for tag in tags]):
        np.copyto(table[:, column], np.array(ids, dtype=np.uint64), where=table[:, column] == 0)
    doc.from_array([HEAD, DEP, POS, TAG], table[:, :4].copy())


def _bits(log_prob: float) -> float:
    return 0.0 - log_prob / math.log(2)


def token_surprisal(token: Token) -> float | None:
    """The sum over the parsed words that the token covers: one, unless tokens were merged."""
    found = RECORDS.read_around(token)
    if found is None:
        return None
    start_char, record = found
    starts, ends = record["starts"], record["ends"]
    start = token.idx - start_char
    end = start + len(token)
    first, stop = bisect_left(starts, start), bisect_left(starts, end)
    if (first and ends[first - 1] > start) or (stop and ends[stop - 1] > end):
        raise stale(f"the token {token.text!r} was split from a word")
    return _bits(sum(record["log_probs"][first:stop]))


def end_surprisal(span: Span) -> float | None:
    record = RECORDS.read(span)
    return None if record is None else _bits(record["log_probs"][-1])


def span_log_prob(span: Span) -> float | None:
    record = RECORDS.read(span)
    return None if record is None else math.fsum(record["log_probs"])


def parsed_in_pieces(span: Span) -> bool | None:
    record = RECORDS.read(span)
    return None if record is None else bool(record["in_pieces"])


def doc_log_prob(doc: Doc) -> float | None:
    if not doc.has_annotation("SENT_START"):
        return None
    log_probs = [span_log_prob(sentence) for sentence in doc.sents] if len(doc) else []
    return None if None in log_probs else math.fsum(p for p in log_probs if p is not None)


def dependency_arcs(tokens: Doc | Span) -> list[TokenArc] | None:
    if isinstance(tokens, Span) and not is_sentence(tokens):
        return None
    if not all(token.has_dep() for token in tokens):
        return None
    return [
        (None if token.head.i == token.i else token.head, token, token.dep_) for token in tokens
    ]
