"""Results kept on a Doc as plain data: one JSON string for each sentence and component.

The string lies in `user_data` under the key that a Span extension would have, and its
offsets count from the start of the sentence. Only then does it survive `DocBin`,
`Doc.from_docs` and `Span.as_doc`.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import srsly
from spacy.tokens import Doc, Span

from ..errors import GenparseError, StaleAnnotationError

Record = dict[str, Any]

_EXTENSION = "._."


@dataclass(frozen=True)
class RecordStore:
    name: str
    version: int

    def clear(self, doc: Doc) -> None:
        for key in self._keys(doc):
            del doc.user_data[key]

    def write(self, doc: Doc, start_char: int, end_char: int, record: Record) -> None:
        encoded = srsly.json_dumps({"format": self.version, **record})
        doc.user_data[self._key(start_char, end_char)] = encoded

    def read(self, span: Span) -> Record | None:
        """The record of a sentence; None for any other span, and before parsing."""
        doc = span.doc
        if not len(span):
            return None
        encoded = doc.user_data.get(self._key(span.start_char, span.end_char))
        if encoded is not None:
            return self._checked(_decode(encoded))
        if is_sentence(span) and self._overlaps_a_record(span):
            raise stale(f"the sentence at character {span.start_char} has new boundaries")
        return None

    def _checked(self, record: Record) -> Record:
        if record["format"] > self.version:
            raise GenparseError(
                f"the Doc's {self.name} results are in format {record['format']}, which is newer "
                f"than this release reads (up to {self.version}); upgrade spacy_genparse"
            )
        return record

    def _overlaps_a_record(self, span: Span) -> bool:
        # `Span.as_doc` also copies the keys of sentences that lie outside the new Doc.
        text_end = span.doc[:].end_char
        return any(
            0 <= start < span.end_char and span.start_char < end <= text_end
            for _, _, start, end in self._keys(span.doc)
        )

    def _key(self, start_char: int, end_char: int) -> Any:
        return _EXTENSION, self.name, start_char, end_char

    def _keys(self, doc: Doc) -> list[Any]:
        return [
            key
            for key in doc.user_data
            if isinstance(key, tuple) and key[:2] == (_EXTENSION, self.name)
        ]


def is_sentence(span: Span) -> bool:
    if not len(span) or not span.doc.has_annotation("SENT_START"):
        return False
    sentence = span[0].sent
    return (sentence.start, sentence.end) == (span.start, span.end)


def stale(cause: str) -> StaleAnnotationError:
    return StaleAnnotationError(f"{cause} since it was parsed; parse the Doc again")


# Every token of a sentence asks for the same record.
@lru_cache(maxsize=64)
def _decode(encoded: str) -> Record:
    record: Record = srsly.json_loads(encoded)
    return record
