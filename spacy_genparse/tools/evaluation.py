"""Scoring a pipeline on a treebank."""

from __future__ import annotations

from typing import Any

from spacy.language import Language

from ..pipeline.dependency_scores import score_genparser
from ..pipeline.treebanks import Treebank


def evaluate(nlp: Language, treebank: Treebank, *, raw_text: bool = False) -> dict[str, Any]:
    """Score any dependency parser, given gold tokens and sentences or only the running text."""
    examples = list(treebank.paragraphs(nlp) if raw_text else treebank(nlp))
    docs = nlp.pipe(example.predicted for example in examples)
    for example, doc in zip(examples, docs, strict=True):
        example.predicted = doc
    return score_genparser(examples)
