"""Dependency, CCG and semantic parsing for spaCy. `nlp.add_pipe("genparser")` needs no import."""

from __future__ import annotations

from collections.abc import Iterable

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


def register_extensions(*, force: bool = False, graph_extensions: Iterable[str] = ()) -> None:
    """Make our `._` attributes readable, as on Docs that another process saved.

    Making a component does this too. `force` takes over names that other code has registered.
    `graph_extensions` are the `extension` settings of `mrs_parser`s that changed theirs.
    """
    # Imported here so that the models can be used without spaCy.
    from .pipeline.extensions import register_extensions

    register_extensions(force=force, graph_extensions=graph_extensions)
