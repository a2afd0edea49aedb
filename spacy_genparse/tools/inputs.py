"""Streaming files of text or CoNLL-U through a pipeline."""

from __future__ import annotations

import itertools
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from spacy.language import Language
from spacy.tokens import Span

from ..dependency import conllu
from ..errors import FileError
from ..files import PathName, content_suffix, display_name, read_lines
from ..nn.batching import take_chunks
from ..pipeline.sentences import mark_sentences
from ..pipeline.treebanks import CONLLU_SUFFIXES, sentence_doc

R = TypeVar("R")
# Turns a parsed sentence, and the CoNLL-U that it came from if any, into a result.
Convert = Callable[[Span, conllu.Sentence | None], R]

# A paragraph is cut at the next line that seems to end a sentence once it has this many
# characters, and at any line once it has ten times as many.
_PARAGRAPH_SIZE = 10_000
_LINES_TO_TELL_BY = 100
_CHUNK_SIZE = 100_000  # characters parsed together


def map_sentences(
    nlp: Language,
    paths: Sequence[PathName],
    convert: Convert[R],
    *,
    input_format: str,
    on_invalid: Callable[[FileError], None] | None,
) -> Iterator[R]:
    """Parse "text", "lines" with a sentence each, or "conllu"; "auto" tells the last from text.

    Results must not refer to the Doc, whose strings are freed so that memory does not grow.
    """
    for path in paths:
        numbered = read_lines(path)
        first = list(itertools.islice(numbered, _LINES_TO_TELL_BY))
        numbered = itertools.chain(first, numbered)
        if input_format == "conllu" or (input_format == "auto" and _is_conllu(path, first)):
            sentences = conllu.parse_lines(numbered, display_name(path), False, on_invalid)
            yield from _map_conllu(nlp, sentences, convert)
        else:
            yield from _map_text(
                nlp, (line for _, line in numbered), input_format == "lines", convert
            )


def _is_conllu(path: PathName, lines: Iterable[tuple[int, str]]) -> bool:
    row = next((line for _, line in lines if line.strip() and not line.startswith("#")), "")
    return content_suffix(path) in CONLLU_SUFFIXES or conllu.looks_like_row(row)


def _map_conllu(
    nlp: Language, sentences: Iterable[conllu.Sentence], convert: Convert[R]
) -> Iterator[R]:
    for chunk in take_chunks(sentences, lambda sentence: 5 * len(sentence.rows), _CHUNK_SIZE):
        with nlp.memory_zone():
            docs = nlp.pipe(
                sentence_doc(nlp.vocab, [r.form for r in s.words], s.spaces()) for s in chunk
            )
            results = [convert(doc[:], given) for given, doc in zip(chunk, docs, strict=True)]
        yield from results


def _map_text(
    nlp: Language, lines: Iterable[str], by_line: bool, convert: Convert[R]
) -> Iterator[R]:
    texts = filter(None, map(_squeeze, lines if by_line else _paragraphs(lines)))
    for chunk in take_chunks(texts, len, _CHUNK_SIZE):
        with nlp.memory_zone():
            docs = [nlp.make_doc(text) for text in chunk]
            for doc in docs if by_line else ():
                mark_sentences(doc, [0])
            results = [convert(span, None) for doc in nlp.pipe(docs) for span in doc.sents]
        yield from results


def _squeeze(text: str) -> str:
    """CoNLL-U has no place for whitespace tokens, and its accents are composed."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def _paragraphs(lines: Iterable[str]) -> Iterator[str]:
    paragraph: list[str] = []
    size = 0
    for line in lines:
        if paragraph and (
            not line.strip()
            or size + len(line) > 10 * _PARAGRAPH_SIZE
            or (size > _PARAGRAPH_SIZE and paragraph[-1].rstrip("\"'”’) ").endswith(tuple(".!?")))
        ):
            yield " ".join(paragraph)
            paragraph, size = [], 0
        paragraph.append(line)
        size += len(line) + 1
    yield " ".join(paragraph)
