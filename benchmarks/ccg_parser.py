"""Measure ccg_parser. docs/benchmarks.md gives the method."""

from __future__ import annotations

import argparse

import spacy
from shared import compare_speed, load, run
from spacy.language import Language
from spacy.tokens import Doc

from spacy_genparse.dependency import conllu
from spacy_genparse.pipeline.ccg_parser import CCGParser
from spacy_genparse.pipeline.ccgbanks import CCGBank
from spacy_genparse.pipeline.treebanks import sentence_doc
from spacy_genparse.tools.evaluation import predict
from spacy_genparse.tools.loading import find_component

BEAMS = (1, 2, 4, 8, 16)


def report(options: argparse.Namespace, nlp: Language) -> None:
    for name, repeats in (options.split, None), ("silver-dev", {"AUTO": 0}):
        bank = CCGBank([options.data / "ccg" / f"{name}.auto.xz"], repeats=repeats)
        scores = find_component(nlp, CCGParser).score(predict(nlp, bank(nlp)))
        print(f"{name}:", ", ".join(f"{key[4:]} {100 * x:.2f}" for key, x in scores.items()))


def web_sentences(options: argparse.Namespace) -> list[Doc]:
    """EWT's sentences, in spaCy's tokens."""
    nlp = spacy.blank("en")
    sentences = conllu.read(options.data / "ud" / f"en_ewt-ud-{options.split}.conllu.gz")
    texts = (sentence_doc(nlp.vocab, [r.form for r in s.words], s.spaces()).text for s in sentences)
    return [sentence_doc(nlp.vocab, [token.text for token in doc]) for doc in nlp.pipe(texts)]


def accuracy(options: argparse.Namespace) -> None:
    report(options, load(options))


def coverage(options: argparse.Namespace) -> None:
    parsed = [doc._.ccg_derivations[0] for doc in load(options).pipe(web_sentences(options))]
    print(f"spanning derivations: {sum(not d.is_fragmented for d in parsed) / len(parsed):.2%}")


def speed(options: argparse.Namespace) -> None:
    compare_speed(options, web_sentences(options))


def beams(options: argparse.Namespace) -> None:
    nlp, docs = load(options), web_sentences(options)
    for width in BEAMS:
        print(f"beam {width}")
        find_component(nlp, CCGParser).beam_width = width
        report(options, nlp)
        compare_speed(options, docs, nlp)


if __name__ == "__main__":
    run(__doc__, CCGParser, [accuracy, coverage, speed, beams])
