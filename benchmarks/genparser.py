"""Measure genparser beside spaCy's own parser. docs/benchmarks.md gives the method."""

from __future__ import annotations

import argparse
import json

import spacy
from shared import compare_speed, load, load_peer, run

from spacy_genparse.files import read_lines
from spacy_genparse.pipeline.genparser import GenParser
from spacy_genparse.pipeline.treebanks import Treebank
from spacy_genparse.tools.evaluation import evaluate


def ewt(options: argparse.Namespace) -> Treebank:
    return Treebank([options.data / "ud" / f"en_ewt-ud-{options.split}.conllu.gz"])


def accuracy(options: argparse.Namespace) -> None:
    default = load(options)
    rows = [
        ("genparser", default, False),
        ("genparser, lookahead = false", load(options, lookahead=False), False),
        ("genparser, raw text", default, True),
    ]
    if options.peer:
        peer = load_peer(options)
        rows += [("spaCy's parser", peer, False), ("spaCy's parser, raw text", peer, True)]
    for name, nlp, raw_text in rows:
        scores = evaluate(nlp, ewt(options), raw_text=raw_text)
        shown = {"UAS": "dep_uas", "LAS": "dep_las", "UPOS": "pos_acc", "sentence F1": "sents_f"}
        line = [f"{label} {100 * scores[key]:.2f}" for label, key in shown.items() if scores[key]]
        if scores["perplexity"]:
            line.append(f"perplexity {scores['perplexity']:.1f}")
        print(f"{name}: {', '.join(line)}")


def speed(options: argparse.Namespace) -> None:
    compare_speed(options, [example.predicted for example in ewt(options)(spacy.blank("en"))])


def blimp(options: argparse.Namespace) -> None:
    nlp = load(options)
    pairs = [json.loads(line) for _, line in read_lines(options.data / "lm" / "blimp.jsonl.gz")]
    good, bad = (
        [doc._.log_prob for doc in nlp.pipe(pair[key] for pair in pairs)]
        for key in ("sentence_good", "sentence_bad")
    )
    right = sum(first > second for first, second in zip(good, bad, strict=True))
    print(f"BLiMP: {100 * right / len(pairs):.1f}% of {len(pairs):,} pairs")


if __name__ == "__main__":
    run(__doc__, GenParser, [accuracy, speed, blimp])
