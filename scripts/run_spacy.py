"""spaCy's command line, with our errors shown as one message and no traceback."""

import sys

from spacy.cli import setup_cli

from spacy_genparse import GenparseError

if __name__ == "__main__":
    try:
        setup_cli()
    except GenparseError as error:
        sys.exit(f"Error: {error}")
