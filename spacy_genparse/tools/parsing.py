"""Parsing files of text or CoNLL-U into CoNLL-U, as a stream."""

from __future__ import annotations

import itertools
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence

from spacy.language import Language
from spacy.tokens import Span, Token

from ..dependency import conllu
from ..errors import FileError, UsageError
from ..files import PathName, content_suffix, display_name, read_lines
from ..nn.batching import take_chunks
from ..pipeline.treebanks import CONLLU_SUFFIXES, sentence_doc

# A paragraph is cut at the next line that seems to end a sentence once it has this many
# characters, and at any line once it has ten times as many.
_PARAGRAPH_SIZE = 10_000
_LINES_TO_TELL_BY = 100
_CHUNK_SIZE = 100_000  # characters parsed together


def parse_files(
    nlp: Language,
    paths: Sequence[PathName],
    *,
    input_format: str = "auto",
    surprisal: bool = False,
    on_invalid: Callable[[FileError], None] | None = None,
) -> Iterator[conllu.Sentence]:
    """Parse "text", "lines" with a sentence each, or "conllu"; "auto" tells the last from text."""
    sentence_ids = itertools.count(1)
    for path in paths:
        numbered = read_lines(path)
        first = list(itertools.islice(numbered, _LINES_TO_TELL_BY))
        numbered = itertools.chain(first, numbered)
        if input_format == "conllu" or (input_format == "auto" and _is_conllu(path, first)):
            sentences = conllu.parse_lines(numbered, display_name(path), False, on_invalid)
            yield from _parse_conllu(nlp, sentences, surprisal)
        else:
            lines = (line for _, line in numbered)
            yield from _parse_text(nlp, lines, input_format == "lines", sentence_ids, surprisal)


def _is_conllu(path: PathName, lines: Iterable[tuple[int, str]]) -> bool:
    row = next((line for _, line in lines if line.strip() and not line.startswith("#")), "")
    return content_suffix(path) in CONLLU_SUFFIXES or conllu.looks_like_row(row)


def _parse_conllu(
    nlp: Language, sentences: Iterable[conllu.Sentence], surprisal: bool
) -> Iterator[conllu.Sentence]:
    for chunk in take_chunks(sentences, lambda sentence: 5 * len(sentence.rows), _CHUNK_SIZE):
        # The zone frees the strings that spaCy would otherwise keep for ever.
        with nlp.memory_zone():
            docs = (sentence_doc(nlp.vocab, [r.form for r in s.words], s.spaces()) for s in chunk)
            for sentence, doc in zip(chunk, nlp.pipe(docs), strict=True):
                _fill_in(sentence, doc[:], surprisal)
        yield from chunk


def _parse_text(
    nlp: Language, lines: Iterable[str], by_line: bool, sentence_ids: Iterator[int], surprisal: bool
) -> Iterator[conllu.Sentence]:
    texts = filter(None, map(_squeeze, lines if by_line else _paragraphs(lines)))
    for chunk in take_chunks(texts, len, _CHUNK_SIZE):
        parsed = []
        with nlp.memory_zone():
            docs = [nlp.make_doc(text) for text in chunk]
            for token in (token for doc in docs if by_line for token in doc):
                token.is_sent_start = token.i == 0
            for doc in nlp.pipe(docs):
                for span in doc.sents:
                    comments = ["# newpar"] if span.start == 0 and not by_line else []
                    comments += [f"# sent_id = {next(sentence_ids)}", f"# text = {span.text}"]
                    rows = [_blank_row(token, span) for token in span]
                    parsed.append(conllu.Sentence(comments, rows))
                    _fill_in(parsed[-1], span, surprisal)
        yield from parsed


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


def _blank_row(token: Token, sentence: Span) -> conllu.Row:
    has_space = token.whitespace_ or token.i == len(token.doc) - 1
    misc = "_" if has_space else "SpaceAfter=No"
    return conllu.Row(str(token.i - sentence.start + 1), token.text, misc=misc)


def _fill_in(sentence: conllu.Sentence, span: Span, surprisal: bool) -> None:
    """Write the tree, and the lemmas and tags that the sentence lacks. The rest is kept."""
    places = [place for place, row in enumerate(sentence.rows) if row.is_word]
    if len(places) != len(span):
        raise UsageError("the pipeline merges or splits tokens, so it cannot keep CoNLL-U's words")
    for place, token in zip(places, span, strict=True):
        row = sentence.rows[place]
        is_root = token.head.i == token.i
        if surprisal:
            notes = [n for n in row.misc.split("|") if n != "_" and not n.startswith("Surprisal=")]
            row = row._replace(misc="|".join([*notes, f"Surprisal={token._.surprisal:.3f}"]))
        sentence.rows[place] = row._replace(
            lemma=_keep(row.lemma, token.lemma_),
            upos=_keep(row.upos, token.pos_),
            xpos=_keep(row.xpos, token.tag_),
            head="0" if is_root else str(token.head.i - span.start + 1),
            deprel="root" if is_root else token.dep_,
        )
    if surprisal:
        sentence.set_comment("end_surprisal", f"{span._.end_surprisal:.3f}")
    if span._.parsed_in_pieces:
        sentence.set_comment("parsed_in_pieces", "true")


def _keep(column: str, predicted: str) -> str:
    return column if column != "_" else predicted or "_"
