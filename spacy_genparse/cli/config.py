"""Print a training config, or list them."""

from __future__ import annotations

import argparse

from ..tools.configs import config_names, read_config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="for example, genparser")


def run(options: argparse.Namespace) -> None:
    print("\n".join(config_names()) if options.name is None else read_config(options.name).rstrip())
