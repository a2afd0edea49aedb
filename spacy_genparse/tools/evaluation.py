"""Scoring a pipeline on a bank of trees, derivations or graphs."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from spacy.language import Language
from spacy.training import Example

from ..files import PathName, content_suffix, read_lines
from ..pipeline.ccg_parser import CCGParser
from ..pipeline.ccgbanks import CCGBank
from ..pipeline.component import SentenceComponent
from ..pipeline.corpora import Corpus
from ..pipeline.dependency_scores import score_genparser
from ..pipeline.genparser import GenParser
from ..pipeline.graphbanks import Graphbank
from ..pipeline.mrs_parser import MRSParser
from ..pipeline.treebanks import Treebank
from .loading import find_component

_LINES_TO_TELL_BY = 20
_GRAPH_LINE = re.compile(r"\s*[\[{]|SENT:")
_DERIVATION_LINE = re.compile(r"\s*(ID=|\(<[TL] |ccg\()")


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


def evaluate_derivations(
    nlp: Language, paths: Sequence[PathName], *, skip_invalid: bool = False
) -> dict[str, Any]:
    """Score `ccg_parser`, given the gold tokens."""
    examples = CCGBank(paths, skip_invalid=skip_invalid)(nlp)
    return find_component(nlp, CCGParser).score(predict(nlp, examples))


def holds_graphs(path: PathName) -> bool:
    return _holds(Graphbank([path]), path, _GRAPH_LINE)


def component_for(path: PathName) -> type[SentenceComponent]:
    """The one whose gold data is at the path."""
    if _holds(CCGBank([path]), path, _DERIVATION_LINE):
        return CCGParser
    return MRSParser if holds_graphs(path) else GenParser


def _holds(corpus: Corpus[Any], path: PathName, line: re.Pattern[str]) -> bool:
    sources = corpus.sources(path)
    if any(content_suffix(s) in corpus.suffixes or corpus.is_one_source(s) for s in sources):
        return True
    # A pipe cannot be read twice.
    if not os.path.isfile(path) or content_suffix(path) in Treebank.suffixes:
        return False
    return any(line.match(text) for _, text in islice(read_lines(path), _LINES_TO_TELL_BY))


def predict(nlp: Language, examples: Iterable[Example]) -> list[Example]:
    examples = list(examples)
    docs = nlp.pipe(example.predicted for example in examples)
    for example, doc in zip(examples, docs, strict=True):
        example.predicted = doc
    return examples
