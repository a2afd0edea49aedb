"""Opening a pipeline that a user names."""

from __future__ import annotations

import spacy
from spacy.language import Language

from ..errors import UsageError


def open_pipeline(name: str) -> Language:
    """`name` is a folder, or an installed package."""
    try:
        return spacy.load(name)
    except Exception as error:  # spaCy raises many kinds for a damaged pipeline
        cause = " ".join(str(error).split())
        raise UsageError(f"cannot load the pipeline {name!r}: {cause}") from None
