"""What the corpus readers share: finding files, reading DocBins, and skipping malformed items."""

from __future__ import annotations

import logging
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..errors import FileError, TrainingDataError, UsageError
from ..files import PathName, content_suffix

logger = logging.getLogger("spacy")

_TOKEN_SOURCES = ("gold", "tokenizer", "mixed")

Item = TypeVar("Item")
OnInvalid = Callable[[FileError], None] | None


class Corpus(Generic[Item]):
    suffixes: ClassVar[tuple[str, ...]]  # of the files that are taken from a folder

    def __init__(self, paths: Sequence[PathName], skip_invalid: bool) -> None:
        self.paths = paths
        self.skip_invalid = skip_invalid
        self.invalid: dict[str, None] = {}  # the messages, in order; training reads many times

    def read(self, path: PathName, vocab: Vocab, on_invalid: OnInvalid) -> Iterator[Item]:
        raise NotImplementedError

    @staticmethod
    def is_one_source(folder: PathName) -> bool:
        """Whether the folder is read as a whole, and not searched for files."""
        return False

    def items(self, vocab: Vocab) -> Iterator[Item]:
        if not self.paths:
            raise UsageError("no data was given; set --paths.train and --paths.dev")
        before = len(self.invalid)
        is_empty = True
        for given in self.paths:
            sources = self.sources(given)
            if not sources:
                raise FileError(f"the folder has no {', '.join(self.suffixes)} file", given)
            for path in sources:
                for item in self.read(path, vocab, self._skip if self.skip_invalid else None):
                    is_empty = False
                    yield item
        if is_empty:
            raise TrainingDataError(f"{', '.join(map(str, self.paths))}: no usable sentences")
        if len(self.invalid) > before:
            logger.warning("Malformed sentences skipped: %d", len(self.invalid))

    def sources(self, path: PathName) -> list[PathName]:
        """The path itself, or what there is to read under it."""
        if not os.path.isdir(path) or self.is_one_source(path):
            return [path]
        return [
            source
            for child in sorted(Path(path).iterdir())
            if not child.name.startswith(".")
            if (child.is_dir() and not child.is_symlink()) or content_suffix(child) in self.suffixes
            for source in self.sources(child)
        ]

    def _skip(self, error: FileError) -> None:
        if str(error) not in self.invalid:
            self.invalid[str(error)] = None
            logger.warning("Skipping %s", error)


def check_tokens_setting(tokens: str) -> None:
    if tokens not in _TOKEN_SOURCES:
        raise UsageError(f"tokens must be one of {', '.join(_TOKEN_SOURCES)}, not {tokens!r}")


def as_paths(path: PathName | list[str] | None) -> list[PathName]:
    return [path] if isinstance(path, str | os.PathLike) else list(path or [])


def read_doc_bin(path: PathName, vocab: Vocab) -> Iterator[Doc]:
    try:
        return DocBin().from_disk(Path(path)).get_docs(vocab)
    except OSError as error:
        raise FileError(f"cannot be read: {error.strerror}", path) from None
    except (ValueError, KeyError, TypeError, zlib.error):
        raise FileError("this is not a DocBin, or it is damaged", path) from None
