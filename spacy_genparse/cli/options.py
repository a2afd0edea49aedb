"""Options that several commands share."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from typing import TYPE_CHECKING

from ..files import STANDARD_STREAM, write_atomically

if TYPE_CHECKING:
    from spacy.language import Language


def add_shared_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", help="a trained pipeline's folder or package (default: the English weights)"
    )
    parser.add_argument(
        "--lookahead",
        action=argparse.BooleanOptionalAction,
        help="whether later words may inform the tree (default: yes)",
    )
    parser.add_argument("--device", help="auto (default), cpu, cuda or cuda:N")
    parser.add_argument(
        "--skip-invalid",
        action="store_true",
        help="report and count malformed sentences instead of stopping",
    )
    parser.add_argument(
        "-o", "--output", default=STANDARD_STREAM, help="a file (default: standard output)"
    )


def load(options: argparse.Namespace, factory_name: str) -> Language:
    from ..pipeline.ccg_parser import CCGParser
    from ..pipeline.genparser import GenParser
    from ..pipeline.mrs_parser import MRSParser
    from ..tools.loading import load_pipeline

    return load_pipeline(
        options.model,
        component={c.factory_name: c for c in (GenParser, CCGParser, MRSParser)}[factory_name],
        lookahead=options.lookahead,
        device=options.device,
    )


def write(options: argparse.Namespace, texts: Iterable[str]) -> None:
    """Write UTF-8, whatever the terminal's encoding."""
    to_screen = options.output == STANDARD_STREAM
    with nullcontext(sys.stdout.buffer) if to_screen else write_atomically(options.output) as file:
        for text in texts:
            file.write(text.encode())
