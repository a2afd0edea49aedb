"""Sentences as the models see them: words without whitespace tokens, and the way back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import numpy as np
from spacy.attrs import ENT_IOB, ORTH, SENT_START, SPACY
from spacy.tokens import Doc, Span

from ..errors import UsageError
from .splitter import find_starts

T = TypeVar("T")

_INSIDE_ENTITY = 1


@dataclass(frozen=True)
class Sentence:
    start: int  # tokens of the Doc
    end: int
    words: list[str]
    positions: Sequence[int]  # of the words, among the sentence's tokens

    @classmethod
    def of_tokens(cls, texts: list[str], start: int) -> Sentence:
        positions = [i for i, text in enumerate(texts) if not text.isspace()]
        return cls(start, start + len(texts), [texts[i] for i in positions], positions)

    def __len__(self) -> int:
        return self.end - self.start

    @property
    def token_indices(self) -> list[int]:
        """The words' indices in the Doc."""
        return [self.start + position for position in self.positions]

    def spread(self, values: Sequence[T], filler: T) -> list[T]:
        """One value for each token, from one for each word."""
        if len(self.words) == len(self):
            return list(values)
        by_position = dict(zip(self.positions, values, strict=True))
        return [by_position.get(position, filler) for position in range(len(self))]

    def spread_heads(self, heads: Sequence[int]) -> list[int]:
        """Whitespace attaches to the word before it, or at the start to the first word."""
        if len(self.words) == len(self):
            return list(heads)
        spread = self.spread([self.positions[head] for head in heads], -1)
        neighbour = self.positions[0] if self.words else 0
        for position, head in enumerate(spread):
            if head < 0:
                spread[position] = neighbour
            else:
                neighbour = position
        return spread


def split_sentences(doc: Doc) -> list[Sentence]:
    """Keep the Doc's boundaries, and let the splitter decide the rest."""
    if not len(doc):
        return []
    table = doc.to_array([ORTH, SPACY, SENT_START, ENT_IOB])
    strings = doc.vocab.strings
    texts = [strings[orth] for orth in table[:, 0].tolist()]
    preset = table[:, 2].astype(np.int64)
    preset[(preset == 0) & (table[:, 3] == _INSIDE_ENTITY)] = -1
    starts = find_starts(texts, table[:, 1].tolist(), preset.tolist())
    return [
        Sentence.of_tokens(texts[start:end], start)
        for start, end in zip(starts, [*starts[1:], len(doc)], strict=True)
    ]


def mark_sentences(doc: Doc, starts: Sequence[int]) -> None:
    """Settle every boundary, unless all are settled: spaCy allows no change after a parser."""
    if not len(doc) or doc.to_array(SENT_START).all():
        return
    values = np.full((len(doc), 1), -1, dtype=np.int64)
    values[starts] = 1
    doc.from_array([SENT_START], cast(Any, values.astype(np.uint64)))


def one_sentence(tokens: Span | Doc) -> tuple[Doc, Sentence]:
    """A Span counts as one sentence, whatever it covers. A Doc must hold only one."""
    if isinstance(tokens, Span):
        return tokens.doc, Sentence.of_tokens([token.text for token in tokens], tokens.start)
    if not isinstance(tokens, Doc):
        raise UsageError(f"expected a sentence as a Span or a Doc, not {type(tokens).__name__}")
    if (count := len(split_sentences(tokens))) > 1:
        raise UsageError(f"the Doc has {count} sentences; pass one of `doc.sents`")
    return one_sentence(tokens[:])
