"""The errors that this package raises. Catch `GenparseError` for all of them."""

from __future__ import annotations

from numbers import Integral
from os import PathLike


class GenparseError(Exception):
    """The base of every error of ours. Its message is fit to show to a user."""


class UsageError(GenparseError, ValueError):
    """An argument or a setting has a value that cannot work."""


class FileError(GenparseError):
    """A file cannot be read or written, or its content is malformed.

    >>> print(FileError("expected 10 columns", "train.conllu", 7))
    train.conllu:7: expected 10 columns
    """

    def __init__(self, cause: str, path: str | PathLike[str], line: int | None = None) -> None:
        super().__init__(cause, str(path), line)
        self.cause = cause
        self.path = str(path)
        self.line = line

    def __str__(self) -> str:
        place = self.path if self.line is None else f"{self.path}:{self.line}"
        return f"{place}: {self.cause}"


class TrainingDataError(GenparseError, ValueError):
    """The examples hold nothing that a component can learn from."""


class WeightsError(GenparseError):
    """Weights are missing, damaged, too new or for another model."""


class StaleAnnotationError(GenparseError):
    """The Doc was changed after parsing, so that a stored result no longer holds."""


def check_count(name: str, value: int) -> None:
    if not isinstance(value, Integral) or value < 0:
        raise UsageError(f"{name} must be a whole number and not negative, but is {value!r}")
