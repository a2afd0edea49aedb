"""Parse text or CoNLL-U, and write trees as CoNLL-U or graphs in a DELPH-IN format."""

from __future__ import annotations

import argparse
import sys

from ..errors import FileError, UsageError
from ..files import STANDARD_STREAM
from ..semantics.formats import writing
from .options import add_shared_arguments, load, write


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="*", metavar="FILE", help="plain or compressed (default: standard input)"
    )
    parser.add_argument(
        "--input-format",
        choices=["auto", "text", "lines", "conllu"],
        default="auto",
        help="running text, a sentence a line, or CoNLL-U (default: CoNLL-U or running text, "
        "as the file has it)",
    )
    parser.add_argument(
        "--output-format",
        choices=["conllu", *writing.FORMATS],
        default="conllu",
        help="conllu (default) runs genparser, and the others run mrs_parser",
    )
    parser.add_argument(
        "--surprisal", action="store_true", help="add each word's surprisal, in bits, to MISC"
    )
    add_shared_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from ..tools.parsing import parse_files, parse_to_graphs

    skipped = 0

    def skip(error: FileError) -> None:
        nonlocal skipped
        skipped += 1
        print(f"Skipping {error}", file=sys.stderr)

    if not options.files and sys.stdin.isatty():
        print("Reading standard input; end it with Ctrl-D.", file=sys.stderr)
    for_graphs = options.output_format != "conllu"
    if for_graphs and options.surprisal:
        raise UsageError("--surprisal needs --output-format conllu")
    nlp, files = load(options, for_graphs=for_graphs), options.files or [STANDARD_STREAM]
    reading = {
        "input_format": options.input_format,
        "on_invalid": skip if options.skip_invalid else None,
    }
    if for_graphs:
        write(options, writing.write(parse_to_graphs(nlp, files, **reading), options.output_format))
    else:
        write(options, map(str, parse_files(nlp, files, surprisal=options.surprisal, **reading)))
    if skipped:
        print(f"Malformed sentences skipped: {skipped}", file=sys.stderr)
