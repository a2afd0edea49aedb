"""Sentences with their MRS, from JSON Lines, SimpleMRS files and [incr tsdb()] profiles."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from delphin import tsdb
from delphin.codecs import simplemrs
from delphin.exceptions import PyDelphinException

from ...errors import FileError
from ...files import PathName, display_name, read_lines
from ..conversion import from_mrs
from ..graph import SentenceGraph

MAX_ITEM_LENGTH = 1_000_000  # characters

_TEXT_LINE = re.compile(r"(?:SENT: ?|#\s*text\s*= ?)(.*)")
_IGNORED_LINE = re.compile(r"\s*$|[#;]|(NOTE|SKIP|WARNING):")
_MRS_START = re.compile(r'\[|\s+\[\s*(<-?\d+:-?\d+>|"|L?TOP:|$)')

Lines = Iterable[tuple[int, str]]


class Item(NamedTuple):
    path: str
    line: int
    text: str | None
    mrs: str


def is_profile(path: PathName) -> bool:
    return (Path(path) / "relations").is_file()


def read(
    path: PathName, framework: str, on_invalid: Callable[[FileError], None] | None = None
) -> Iterator[SentenceGraph]:
    """Stream a bank's graphs. A malformed item is an error, unless `on_invalid` takes it."""
    for item in profile_items(Path(path)) if is_profile(path) else _file_items(path):
        try:
            if isinstance(item, FileError):
                raise item
            graph = _convert(item, framework)
        except FileError as error:
            if on_invalid is None:
                raise
            on_invalid(error)
        else:
            yield graph


def _convert(item: Item, framework: str) -> SentenceGraph:
    try:
        mrs = simplemrs.decode(item.mrs)
        structure = from_mrs(mrs, framework)
    except (
        PyDelphinException,
        StopIteration,
        LookupError,
        ValueError,
        TypeError,
        RecursionError,
    ) as error:
        cause = (
            "it ends too soon"
            if isinstance(error, StopIteration)
            else getattr(error, "message", error)
        )
        line = item.line + (getattr(error, "lineno", None) or 1) - 1
        raise FileError(f"the MRS is malformed: {cause}", item.path, line) from None
    text = mrs.surface if item.text is None else item.text
    fault = None
    if not text or text.isspace():
        fault = "the MRS has no sentence; put a line `SENT: ...` before it"
    elif not any(node.end > 0 for node in structure.nodes):
        fault = "no predicate of the MRS has a character span"
    elif max(node.end for node in structure.nodes) > len(text):
        fault = f"a span goes past the end of the sentence, which has {len(text)} characters"
    if fault:
        raise FileError(fault, item.path, item.line)
    return SentenceGraph(text or "", structure)


def _file_items(path: PathName) -> Iterator[Item | FileError]:
    lines = read_lines(path)
    for number, line in lines:
        if line.strip():
            split = _json_items if line.lstrip().startswith("{") else _simplemrs_items
            yield from split(chain([(number, line)], lines), display_name(path))


def _json_items(lines: Lines, path: str) -> Iterator[Item | FileError]:
    for number, line in lines:
        if not line.strip():
            continue
        try:
            data = json.loads(line)
        except (ValueError, RecursionError) as error:
            yield FileError(f"the line is not JSON: {getattr(error, 'msg', error)}", path, number)
            continue
        if isinstance(data, dict) and all(
            isinstance(data.get(key), str) for key in ("text", "mrs")
        ):
            yield Item(path, number, data["text"], data["mrs"].replace("\n", " "))
        else:
            yield FileError('expected an object with the strings "text" and "mrs"', path, number)


def _simplemrs_items(lines: Lines, path: str) -> Iterator[Item | FileError]:
    """The sentence is in the MRS, or on a line before its readings, of which the first counts."""
    text: str | None = None
    is_taken = False
    block: list[str] = []
    first = size = 0
    for number, line in chain(lines, [(0, "")]):
        found = _TEXT_LINE.fullmatch(line)
        ends_item = (
            not line.strip()
            or found
            or _MRS_START.match(line)
            or line.startswith(("NOTE:", "SKIP:"))
        )
        if block and ends_item:
            if text is None or not is_taken or not _MRS_START.match(block[0]):
                yield Item(path, first, text, "\n".join(block))
            block, is_taken = [], True
        if found:
            text, is_taken = found[1], False
        elif block or not _IGNORED_LINE.match(line):
            first, size = (first, size + len(line)) if block else (number, len(line))
            if size > MAX_ITEM_LENGTH:
                raise FileError(f"the MRS has over {MAX_ITEM_LENGTH:,} characters", path, first)
            block.append(line)


def profile_items(folder: Path) -> Iterator[Item | FileError]:
    """Each item's first result. Items without one have no gold analysis."""
    try:
        schema = tsdb.read_schema(folder)
    except (PyDelphinException, OSError, ValueError) as error:
        raise FileError(f"the schema is malformed: {error}", folder / "relations") from None
    faults: list[FileError] = []

    def table(name: str, *columns: str) -> Iterator[tuple[str, int, list[str]]]:
        path = (
            folder / name
            if not (folder / f"{name}.gz").exists()
            else Path(tsdb.get_path(folder, name))
        )
        fields = [field.name for field in schema.get(name, ())]
        if missing := set(columns).difference(fields):
            raise FileError(f"the table {name} has no field {min(missing)}", folder / "relations")
        for number, line in read_lines(path):
            values = line.split(tsdb.FIELD_DELIMITER)
            try:
                if len(values) == len(fields):
                    yield (
                        str(path),
                        number,
                        [tsdb.unescape(values[fields.index(c)]) for c in columns],
                    )
                elif line.strip():
                    raise tsdb.TSDBError(f"expected {len(fields)} fields, but found {len(values)}")
            except tsdb.TSDBError as error:
                faults.append(FileError(str(error), path, number))

    texts = {key: text for _, _, (key, text) in table("item", "i-id", "i-input")}
    items = {key: item for _, _, (key, item) in table("parse", "parse-id", "i-id")}
    taken = set()
    for path, number, (key, mrs) in table("result", "parse-id", "mrs"):
        yield from faults
        faults.clear()
        if items.get(key) not in texts:
            yield FileError(f"the parse {key} belongs to no item", path, number)
        elif mrs and items[key] not in taken:
            taken.add(items[key])
            yield Item(path, number, texts[items[key]], mrs.replace("\n", " "))
    yield from faults
