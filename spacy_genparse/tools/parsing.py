"""Parsing files into CoNLL-U, CCG derivations or semantic graphs, as a stream."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence

from spacy.language import Language
from spacy.tokens import Span, Token

from ..ccg import Derivation
from ..dependency import conllu
from ..errors import FileError, UsageError
from ..files import PathName
from ..pipeline.mrs_parser import MRSParser
from ..semantics import Graph
from .inputs import map_sentences
from .loading import find_component


def parse_files(
    nlp: Language,
    paths: Sequence[PathName],
    *,
    input_format: str = "auto",
    surprisal: bool = False,
    on_invalid: Callable[[FileError], None] | None = None,
) -> Iterator[conllu.Sentence]:
    """Each sentence's tree. See `map_sentences` for the formats."""
    sentence_ids = itertools.count(1)

    def convert(span: Span, sentence: conllu.Sentence | None) -> conllu.Sentence:
        if sentence is None:
            comments = ["# newpar"] if span.start == 0 and input_format != "lines" else []
            comments += [f"# sent_id = {next(sentence_ids)}", f"# text = {span.text}"]
            sentence = conllu.Sentence(comments, [_blank_row(token, span) for token in span])
        _fill_in(sentence, span, surprisal)
        return sentence

    return map_sentences(nlp, paths, convert, input_format=input_format, on_invalid=on_invalid)


def parse_to_graphs(
    nlp: Language,
    paths: Sequence[PathName],
    *,
    input_format: str = "auto",
    on_invalid: Callable[[FileError], None] | None = None,
) -> Iterator[Graph]:
    """Each sentence's graph, with offsets into the sentence."""
    extension = find_component(nlp, MRSParser).extension

    def convert(span: Span, _: conllu.Sentence | None) -> Graph:
        graph = span._.get(extension)
        return Graph(graph.framework, [graph.sentences[0]._replace(offset=0)])

    return map_sentences(nlp, paths, convert, input_format=input_format, on_invalid=on_invalid)


def parse_to_derivations(
    nlp: Language,
    paths: Sequence[PathName],
    *,
    input_format: str = "auto",
    on_invalid: Callable[[FileError], None] | None = None,
) -> Iterator[Derivation]:
    """Each sentence's derivation, whose leaves have no tokens."""

    def convert(span: Span, _: conllu.Sentence | None) -> Derivation:
        derivation: Derivation = span._.ccg_derivation
        for leaf in derivation.leaves:
            leaf.token = None
        return derivation

    return map_sentences(nlp, paths, convert, input_format=input_format, on_invalid=on_invalid)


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
