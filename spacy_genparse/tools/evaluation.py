"""Scoring a pipeline on a treebank or a graph bank."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from spacy.language import Language
from spacy.training import Example

from ..files import PathName, content_suffix
from ..pipeline.dependency_scores import score_genparser
from ..pipeline.graphbanks import Graphbank
from ..pipeline.mrs_parser import MRSParser
from ..pipeline.treebanks import Treebank
from .loading import find_component


def evaluate(nlp: Language, treebank: Treebank, *, raw_text: bool = False) -> dict[str, Any]:
    """Score any dependency parser, given gold tokens and sentences or only the running text."""
    return score_genparser(predict(nlp, treebank.paragraphs(nlp) if raw_text else treebank(nlp)))


def evaluate_graphs(
    nlp: Language, paths: Sequence[PathName], *, skip_invalid: bool = False
) -> dict[str, Any]:
    """Score `mrs_parser` in its own framework, from each item's text."""
    parser = find_component(nlp, MRSParser)
    bank = Graphbank(paths, framework=parser.framework, skip_invalid=skip_invalid)
    return parser.score(predict(nlp, bank(nlp)))


def holds_graphs(path: PathName) -> bool:
    sources = Graphbank([path]).sources(path)
    return any(
        content_suffix(s) in Graphbank.suffixes or Graphbank.is_one_source(s) for s in sources
    )


def predict(nlp: Language, examples: Iterable[Example]) -> list[Example]:
    examples = list(examples)
    docs = nlp.pipe(example.predicted for example in examples)
    for example, doc in zip(examples, docs, strict=True):
        example.predicted = doc
    return examples
