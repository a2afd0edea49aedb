"""Writing graphs to a Doc, and the getters that read them back."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from spacy.attrs import IDX, LENGTH
from spacy.tokens import Doc, Span

from ..semantics.graph import Graph, SentenceGraph
from ..semantics.structure import DMRS, Structure
from .records import RecordStore
from .sentences import Sentence, mark_sentences

DEFAULT_EXTENSION = "mrs_graph"


def records(extension: str) -> RecordStore:
    return RecordStore(f"{extension}_record", version=1)


# Gold graphs lie where a parser's would, so parsed Docs can be learnt from too.
GOLD = records(DEFAULT_EXTENSION)


def annotate(doc: Doc, extension: str, parses: Sequence[tuple[Sentence, Structure]]) -> None:
    """The structures' spans count words."""
    store = records(extension)
    store.clear(doc)
    if not len(doc):
        return
    mark_sentences(doc, [sentence.start for sentence, _ in parses])
    table = doc.to_array([IDX, LENGTH])
    starts, ends = table[:, 0].tolist(), table.sum(axis=1).tolist()
    for sentence, structure in parses:
        first, words = starts[sentence.start], sentence.token_indices
        offsets = [(starts[i] - first, ends[i] - first) for i in words]
        record = _in_characters(structure, offsets).to_data()
        store.write(doc, first, ends[sentence.end - 1], "".join(sentence.words), record)


def _in_characters(structure: Structure, offsets: Sequence[tuple[int, int]]) -> Structure:
    return structure.with_spans(lambda start, end: (offsets[start][0], offsets[end - 1][1]))


def read_sentence(span: Span, store: RecordStore) -> SentenceGraph | None:
    record = store.read(span)
    return (
        None
        if record is None
        else SentenceGraph(span.text, Structure.from_data(record), span.start_char)
    )


def get_graph(extension: str, tokens: Doc | Span) -> Graph | None:
    doc = tokens if isinstance(tokens, Doc) else tokens.doc
    if isinstance(tokens, Doc) and not doc.has_annotation("SENT_START"):
        return None
    spans = [tokens] if isinstance(tokens, Span) else list(doc.sents) if len(doc) else []
    found = [read_sentence(span, records(extension)) for span in spans]
    sentences = [sentence for sentence in found if sentence is not None]
    if len(sentences) < len(found):
        return None
    framework = sentences[0].structure.framework if sentences else DMRS
    return Graph(framework, sentences, partial(_find_span, doc))


def _find_span(doc: Doc, start: int, end: int) -> Span | None:
    # Merging may have put the node's words inside a larger token.
    return doc.char_span(start, end, alignment_mode="expand")
