"""`python -m spacy_genparse` is the `genparse` command."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
