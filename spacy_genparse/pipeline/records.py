"""Results kept on a Doc as plain data: one JSON string for each sentence and component.

The string lies in `user_data` under the key that a Span extension would have, and its
offsets count from the start of the sentence. Only then does it survive `DocBin`,
`Doc.from_docs` and `Span.as_doc`. The last also copies the keys of other sentences, and
`from_docs` can shift those onto any text, so a key ends with a checksum of its sentence.
"""

from __future__ import annotations

import zlib
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

import srsly
from spacy.tokens import Doc, Span, Token

from ..errors import GenparseError, StaleAnnotationError

Record = dict[str, Any]

_EXTENSION = "._."
# Finding a token's sentence takes time in its length, so that of a long one is remembered.
_LONG_SENTENCE = 200
_last_long: WeakKeyDictionary[Doc, tuple[int, range, Any]] = WeakKeyDictionary()


@dataclass(frozen=True)
class RecordStore:
    name: str
    version: int

    def clear(self, doc: Doc) -> None:
        for key in self._keys(doc):
            del doc.user_data[key]
        _last_long.pop(doc, None)

    def write(self, doc: Doc, start_char: int, end_char: int, text: str, record: Record) -> None:
        """`text` is the sentence's, with or without its whitespace."""
        encoded = srsly.json_dumps({"format": self.version, **record})
        doc.user_data[self._key(start_char, end_char, text)] = encoded

    def read(self, span: Span) -> Record | None:
        """The record of a sentence; None for any other span, and before parsing."""
        if not len(span):
            return None
        encoded = span.doc.user_data.get(self._key(span.start_char, span.end_char, span.text))
        if encoded is not None:
            return self._checked(_decode(encoded))
        if is_sentence(span) and self._overlaps_a_record(span):
            raise stale(f"the sentence at character {span.start_char} has new boundaries")
        return None

    def read_around(self, token: Token) -> tuple[int, Record] | None:
        """The first character of the token's sentence, and its record."""
        doc = token.doc
        length, tokens, key = _last_long.get(doc, (0, range(0), None))
        is_remembered = length == len(doc) and token.i in tokens and key in doc.user_data
        if is_remembered and self._is_own(key):
            return key[2], self._checked(_decode(doc.user_data[key]))
        if not doc.has_annotation("SENT_START"):
            return None
        sentence = token.sent
        record = self.read(sentence)
        if len(sentence) > _LONG_SENTENCE:
            key = self._key(sentence.start_char, sentence.end_char, sentence.text)
            _last_long[doc] = len(doc), range(sentence.start, sentence.end), key
        return None if record is None else (sentence.start_char, record)

    def _checked(self, record: Record) -> Record:
        if record["format"] > self.version:
            raise GenparseError(
                f"the Doc's {self.name} results are in format {record['format']}, which is newer "
                f"than this release reads (up to {self.version}); upgrade spacy_genparse"
            )
        return record

    def _overlaps_a_record(self, span: Span) -> bool:
        keys = [k for k in self._keys(span.doc) if k[2] < span.end_char and span.start_char < k[3]]
        text = span.doc.text if keys else ""
        return any(key == self._key(key[2], key[3], text[key[2] : key[3]]) for key in keys)

    def _key(self, start_char: int, end_char: int, text: str) -> Any:
        checksum = zlib.crc32("".join(text.split()).encode())
        return _EXTENSION, f"{self.name}/{checksum:08x}", start_char, end_char

    def _is_own(self, key: Any) -> bool:
        is_extension = isinstance(key, tuple) and len(key) == 4 and key[0] == _EXTENSION
        return is_extension and key[1].rpartition("/")[0] == self.name

    def _keys(self, doc: Doc) -> list[Any]:
        return [key for key in doc.user_data if self._is_own(key)]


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
