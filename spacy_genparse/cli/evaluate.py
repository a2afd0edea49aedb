"""Score a parser on a treebank or a graph bank, and write the scores as JSON."""

from __future__ import annotations

import argparse
import json

from .options import add_shared_arguments, load, write


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="CoNLL-U, .spacy, .jsonl, .mrs, a profile, or a folder",
    )
    parser.add_argument(
        "--raw-text",
        action="store_true",
        help="start from running text, not from the gold tokens and sentences",
    )
    parser.add_argument("--by-label", action="store_true", help="also score each label")
    add_shared_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from ..pipeline.treebanks import Treebank
    from ..tools.evaluation import evaluate, evaluate_graphs, holds_graphs

    for_graphs = holds_graphs(options.files[0])
    nlp = load(options, for_graphs=for_graphs)
    if for_graphs:
        scores = evaluate_graphs(nlp, options.files, skip_invalid=options.skip_invalid)
    else:
        treebank = Treebank(options.files, skip_invalid=options.skip_invalid)
        scores = evaluate(nlp, treebank, raw_text=options.raw_text)
        if not options.by_label:
            del scores["dep_las_per_type"]
    write(options, [json.dumps(scores, indent=2), "\n"])
