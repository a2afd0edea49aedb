"""Opening files as people save them, and writing files atomically."""

from __future__ import annotations

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import shutil
import sys
import uuid
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from .errors import FileError

PathName = str | os.PathLike[str]

STANDARD_STREAM = "-"
MAX_LINE_LENGTH = 1_000_000

_COMPRESSIONS: dict[str, tuple[bytes, Callable[..., Any]]] = {
    ".gz": (rb"\x1f\x8b", gzip.open),
    ".bz2": (rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open),
    ".xz": (rb"\xfd7zXZ\x00", lzma.open),
}
# Undecodable bytes are read as lone surrogates, so that the error can name their line.
_NOT_TEXT = re.compile("[\x00\udc80-\udcff]")


def display_name(path: PathName) -> str:
    """What messages call the file."""
    return "<stdin>" if path == STANDARD_STREAM else str(path)


def content_suffix(path: PathName) -> str:
    """The suffix that tells the format, whatever the compression.

    >>> content_suffix("train.CoNLLU.gz")
    '.conllu'
    """
    name = Path(str(path).lower())
    return Path(name.stem).suffix if name.suffix in _COMPRESSIONS else name.suffix


def read_lines(path: PathName) -> Iterator[tuple[int, str]]:
    """Stream the numbered lines of a file, or of standard input for "-", without line ends.

    The file may be compressed, and is UTF-8, or UTF-16 with a byte order mark.
    """
    name = display_name(path)
    number = 0
    try:
        with _open_text(path) as text:
            while line := text.readline(MAX_LINE_LENGTH + 1):
                number += 1
                # Files that were joined with `cat` have byte order marks in the middle.
                line = line.removesuffix("\n").lstrip("\ufeff")
                if len(line) > MAX_LINE_LENGTH:
                    raise FileError(
                        f"the line has over {MAX_LINE_LENGTH:,} characters; break it up",
                        name,
                        number,
                    )
                if found := _NOT_TEXT.search(line):
                    cause = "the line has a NUL byte" if found[0] == "\0" else "this is not UTF-8"
                    raise FileError(f"{cause}; save the file as UTF-8 text", name, number)
                yield number, line
    except (OSError, EOFError, UnicodeError, lzma.LZMAError, zlib.error) as error:
        if isinstance(error, OSError) and error.strerror:
            raise FileError(f"cannot be read: {error.strerror}", name) from None
        raise FileError(f"the file is damaged: {error}", name, number + 1) from None


@contextmanager
def _open_text(path: PathName) -> Iterator[IO[str]]:
    with ExitStack() as stack:
        data: Any = (
            sys.stdin.buffer if path == STANDARD_STREAM else stack.enter_context(open(path, "rb"))
        )
        for signature, decompress in _COMPRESSIONS.values():
            if re.match(signature, data.peek(10)):
                data = stack.enter_context(decompress(data))
                break
        is_utf16 = data.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = io.TextIOWrapper(data, "utf-16" if is_utf16 else "utf-8", "surrogateescape")
        # Detaching keeps the wrapper from closing standard input.
        stack.callback(text.detach)
        yield text


@contextmanager
def write_atomically(path: PathName) -> Iterator[IO[bytes]]:
    """Write a file that appears whole or not at all, compressed if its suffix says so."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            # A pipe or a device cannot be replaced.
            with open(path, "wb") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        draft = target.with_name(f".{uuid.uuid4().hex}.part")
        try:
            with ExitStack() as stack:
                file: IO[bytes] = stack.enter_context(open(draft, "wb"))
                if target.suffix in _COMPRESSIONS:
                    file = stack.enter_context(_COMPRESSIONS[target.suffix][1](file, "wb"))
                yield file
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise FileError(f"cannot be written: {error.strerror or error}", path) from None
