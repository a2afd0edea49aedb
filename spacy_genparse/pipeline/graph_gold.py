"""Gold graphs from spaCy's Examples, and scoring against them."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

from ..semantics.graph import SentenceGraph
from ..semantics.model import MAX_LENGTH
from ..semantics.structure import GoldGraph, Structure
from .graph_annotations import DEFAULT_EXTENSION, GOLD, read_sentence, records
from .records import RecordStore
from .sentences import Sentence


def _graphs(doc: Doc, store: RecordStore) -> list[SentenceGraph | None]:
    sentences = doc.sents if len(doc) and doc.has_annotation("SENT_START") else []
    return [read_sentence(span, store) for span in sentences]


def gold_graphs(example: Example, skipped: Counter[str]) -> list[tuple[Sentence, GoldGraph]]:
    """Each gold sentence's graph over the predicted Doc's words. A span grows to whole words."""
    doc = example.predicted
    found = []
    graphs = _graphs(example.reference, GOLD)
    for graph in graphs or [None] * bool(len(doc)):
        if graph is None or not graph.structure.nodes:
            skipped["without a graph"] += 1
            continue
        span = doc.char_span(graph.offset, graph.offset + len(graph.text))
        if span is None or span.text != graph.text:
            skipped["whose gold text is not the Doc's"] += 1
            continue
        sentence = Sentence.of_tokens([token.text for token in span], span.start)
        if len(sentence.words) > MAX_LENGTH:
            skipped[f"of over {MAX_LENGTH} words"] += 1
            continue
        starts = [doc[i].idx - graph.offset for i in sentence.token_indices]
        structure = _in_words(graph.structure, starts, sentence.words)
        found.append((sentence, GoldGraph(sentence.words, structure)))
    return found


def _in_words(structure: Structure, starts: list[int], words: list[str]) -> Structure:
    ends = [start + len(word) for start, word in zip(starts, words, strict=True)]

    def covering(start: int, end: int) -> tuple[int, int]:
        first = min(bisect_right(ends, start), len(words) - 1)
        return first, max(bisect_left(starts, end), first + 1)

    return structure.with_spans(covering)


def score_graphs(
    examples: Iterable[Example], extension: str = DEFAULT_EXTENSION, **_: Any
) -> dict[str, Any]:
    """EDM, between the sentences that start at the same character."""
    from ..semantics.scoring import score_edm  # PyDelphin is imported on first use

    pairs = []
    for example in examples:
        gold, test = (
            {graph.offset: graph for graph in _graphs(doc, store) if graph}
            for doc, store in ((example.reference, GOLD), (example.predicted, records(extension)))
        )
        if gold:
            pairs += [(gold.get(start), test.get(start)) for start in sorted({*gold, *test})]
    scores = score_edm(pairs)
    return scores if pairs else dict.fromkeys(scores)


@registry.scorers("spacy_genparse.mrs_parser_scorer.v1")
def make_scorer() -> Callable[..., dict[str, Any]]:
    return score_graphs
