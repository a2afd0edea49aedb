"""Generative dependency parsing for spaCy. `nlp.add_pipe("genparser")` needs no import."""

from __future__ import annotations

from .errors import (
    FileError,
    GenparseError,
    StaleAnnotationError,
    TrainingDataError,
    UsageError,
    WeightsError,
)
from .markers import END_OF_SENTENCE, UNKNOWN_WORD

__version__ = "0.1.0"
__all__ = [
    "END_OF_SENTENCE",
    "UNKNOWN_WORD",
    "FileError",
    "GenparseError",
    "StaleAnnotationError",
    "TrainingDataError",
    "UsageError",
    "WeightsError",
    "register_extensions",
]


def register_extensions(*, force: bool = False) -> None:
    """Make our `._` attributes readable, as on Docs that another process saved.

    Making a component does this too. `force` takes over names that other code has registered.
    """
    # Imported here so that the models can be used without spaCy.
    from .pipeline.extensions import register_extensions

    register_extensions(force=force)
