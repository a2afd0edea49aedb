"""Parse text or CoNLL-U, and write CoNLL-U."""

from __future__ import annotations

import argparse
import sys

from ..errors import FileError
from ..files import STANDARD_STREAM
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
        "--surprisal", action="store_true", help="add each word's surprisal, in bits, to MISC"
    )
    add_shared_arguments(parser)


def run(options: argparse.Namespace) -> None:
    from ..tools.parsing import parse_files

    skipped = 0

    def skip(error: FileError) -> None:
        nonlocal skipped
        skipped += 1
        print(f"Skipping {error}", file=sys.stderr)

    if not options.files and sys.stdin.isatty():
        print("Reading standard input; end it with Ctrl-D.", file=sys.stderr)
    sentences = parse_files(
        load(options),
        options.files or [STANDARD_STREAM],
        input_format=options.input_format,
        surprisal=options.surprisal,
        on_invalid=skip if options.skip_invalid else None,
    )
    write(options, map(str, sentences))
    if skipped:
        print(f"Malformed sentences skipped: {skipped}", file=sys.stderr)
