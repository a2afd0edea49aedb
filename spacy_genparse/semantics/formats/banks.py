"""Sentences with their MRS, from JSON Lines, SimpleMRS files and [incr tsdb()] profiles."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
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

_LINES_TO_TELL_BY = 20
_OWN_SENTENCE = re.compile(r'\s*\[\s*(?:<-?\d+:-?\d+>\s*)?"((?:[^"\\]|\\.)*)"')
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
    first = list(islice(lines, _LINES_TO_TELL_BY))
    is_json = any(line.lstrip().startswith("{") for _, line in first)
    split = _json_items if is_json else _simplemrs_items
    yield from split(chain(first, lines), display_name(path))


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
            mrs = "\n".join(block)
            own = _OWN_SENTENCE.match(mrs)
            if is_taken and own and re.sub(r"\\(.)", r"\1", own[1]) != text:
                text = None  # it is no further reading of the last sentence
            if text is None or not is_taken or not _MRS_START.match(block[0]):
                yield Item(path, first, text, mrs)
            block, is_taken = [], True
        if found:
            text, is_taken = found[1], False
        elif block or not _IGNORED_LINE.match(line):
            first, size = (first, size + len(line)) if block else (number, len(line))
            if size > MAX_ITEM_LENGTH:
                raise FileError(f"the MRS has over {MAX_ITEM_LENGTH:,} characters", path, first)
            block.append(line)


def _read_schema(path: Path) -> dict[str, list[str]]:
    """Each table's fields. PyDelphin's reader takes no byte order mark."""
    schema: dict[str, list[str]] = {}
    fields = None
    for number, line in read_lines(path):
        words = line.partition("#")[0].split()
        if len(words) == 1 and words[0].endswith(":"):
            fields = schema[words[0][:-1]] = []
        elif words and fields is None:
            raise FileError("the schema is malformed: expected a table's name", path, number)
        elif words and fields is not None:
            fields.append(words[0])
    return schema


def profile_items(folder: Path) -> Iterator[Item | FileError]:
    """Each item's preferred result, or else its first. Items without any have no gold analysis."""
    schema = _read_schema(folder / "relations")
    faults: list[FileError] = []

    def table(name: str, *columns: str) -> Iterator[tuple[str, int, list[str]]]:
        path = (
            folder / name
            if not (folder / f"{name}.gz").exists()
            else Path(tsdb.get_path(folder, name))
        )
        fields = schema.get(name, [])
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
    preferred: dict[str, list[str]] = {}
    if "preference" in schema and any(folder.glob("preference*")):
        rows = [row for _, _, row in table("preference", "t-version", "parse-id", "result-id")]
        rows.sort(key=lambda row: (len(row[0]), row[0]))  # the latest version counts
        preferred = {key: [result] for _, key, result in rows}
    columns = ["parse-id", "mrs", "result-id"] if preferred else ["parse-id", "mrs"]
    taken = set()
    for path, number, (key, mrs, *result) in table("result", *columns):
        yield from faults
        faults.clear()
        if items.get(key) not in texts:
            yield FileError(f"the parse {key} belongs to no item", path, number)
        elif mrs and items[key] not in taken and preferred.get(key, result) == result:
            taken.add(items[key])
            yield Item(path, number, texts[items[key]], mrs.replace("\n", " "))
    yield from faults
