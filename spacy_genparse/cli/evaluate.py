"""Score a parser on gold trees, derivations or graphs, and write the scores as JSON."""

from __future__ import annotations

import argparse
import json
import sys

from .options import add_shared_arguments, load, write


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="CoNLL-U, .spacy, AUTO, PMB, JSON Lines, SimpleMRS, a profile, or a folder",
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
    from ..tools import evaluation

    component = evaluation.component_for(options.files[0])
    nlp, files, skips = load(options, component.factory_name), options.files, options.skip_invalid
    if component.factory_name == "genparser":
        treebank = Treebank(files, skip_invalid=skips)
        scores = evaluation.evaluate(nlp, treebank, raw_text=options.raw_text)
        if not options.by_label:
            del scores["dep_las_per_type"]
    else:
        if options.raw_text or options.by_label or options.lookahead is not None:
            print("--raw-text, --by-label and --lookahead only apply to trees.", file=sys.stderr)
        is_ccg = component.factory_name == "ccg_parser"
        score = evaluation.evaluate_derivations if is_ccg else evaluation.evaluate_graphs
        scores = score(nlp, files, skip_invalid=skips)
    write(options, [json.dumps(scores, indent=2), "\n"])
