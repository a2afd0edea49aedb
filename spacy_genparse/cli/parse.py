"""Parse text or CoNLL-U, and write dependency trees, CCG derivations or semantic graphs."""

from __future__ import annotations

import argparse
import sys

from ..ccg.formats import banks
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
        choices=["conllu", *banks.WRITERS, *writing.FORMATS],
        default="conllu",
        help=f"conllu (default) runs genparser; {', '.join(banks.WRITERS)} run ccg_parser; "
        "the others run mrs_parser",
    )
    parser.add_argument(
        "--surprisal", action="store_true", help="add each word's surprisal, in bits, to MISC"
    )
    add_shared_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from ..tools.parsing import parse_files, parse_to_derivations, parse_to_graphs

    skipped = 0

    def skip(error: FileError) -> None:
        nonlocal skipped
        skipped += 1
        print(f"Skipping {error}", file=sys.stderr)

    if not options.files and sys.stdin.isatty():
        print("Reading standard input; end it with Ctrl-D.", file=sys.stderr)
    name, files = options.output_format, options.files or [STANDARD_STREAM]
    if name != "conllu" and options.surprisal:
        raise UsageError("--surprisal needs --output-format conllu")
    reading = {
        "input_format": options.input_format,
        "on_invalid": skip if options.skip_invalid else None,
    }
    if name in banks.WRITERS:
        derivations = parse_to_derivations(load(options, "ccg_parser"), files, **reading)
        write(options, banks.write(derivations, name))
    elif name in writing.FORMATS:
        graphs = parse_to_graphs(load(options, "mrs_parser"), files, **reading)
        write(options, writing.write(graphs, name))
    else:
        nlp = load(options, "genparser")
        write(options, map(str, parse_files(nlp, files, surprisal=options.surprisal, **reading)))
    if skipped:
        print(f"Malformed sentences skipped: {skipped}", file=sys.stderr)
