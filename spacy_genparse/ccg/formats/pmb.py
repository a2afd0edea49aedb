r"""The Parallel Meaning Bank's derivation files, `en.parse.tags`, which are Prolog terms.

    ccg(1,
     ba(s:dcl,
      lx(np, n,
       t(n, 'Owls', [from:0, to:4, pos:'NNS'])),
      t(s:dcl\np, 'hunt', [from:5, to:9, pos:'VBP']))).

They mark no heads, so those come from the rules.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from ...errors import FileError, UsageError
from ..category import parse_category
from ..derivation import NO_TAG, Derivation
from ..rules import explain
from .auto import Item

MAX_TERM_LENGTH = 1_000_000  # characters

_QUOTED = r"'(?:[^'\\]|\\.|'')*+'"
_CATEGORY = r"\S+?(?=,\s)"
_START = re.compile(r"\s*ccg\((\d+),")
_PART = re.compile(
    rf"[\s,]*(?:t\((?P<lexical>{_CATEGORY}),\s*(?P<word>{_QUOTED}),\s*"
    rf"\[(?P<attributes>(?:{_QUOTED}|[^'()])*)\]\)"
    # Some rules name their child's category too.
    rf"|(?!t\()[a-z]+\((?P<category>{_CATEGORY}),(?:\s+(?![a-z]+\(){_CATEGORY},)?|\))"
)
_TAG = re.compile(r"\bpos:'([^'\s]+)'")
_ATOM = re.compile(r"([a-z]+)(?::(\w+))?")
_NAMES = {"conj": "conj", "comma": ",", "period": ".", "semi": ";", "colon": ":"}


def starts_term(line: str) -> bool:
    return bool(_START.match(line))


def read(lines: Iterable[tuple[int, str]], path: str) -> Iterator[Item | FileError]:
    term: list[str] = []
    first = size = 0
    for number, line in chain(lines, [(0, "ccg(0,")]):
        if starts_term(line):
            if term:
                yield _decode("\n".join(term), path, first)
            term, first, size = [], number, 0
        if first:
            term.append(line)
            size += len(line) + 1
            if size > MAX_TERM_LENGTH:
                raise FileError(f"the term has over {MAX_TERM_LENGTH:,} characters", path, first)
        elif number and line.strip() and not line.startswith((":-", "%", "id(")):
            yield FileError("expected a term that starts with `ccg(`", path, number)


def _decode(term: str, path: str, first_line: int) -> Item | FileError:
    start = _START.match(term)
    assert start
    opened: list[tuple[str, list[Derivation]]] = []
    place = start.end()
    try:
        while part := _PART.match(term, place):
            place = part.end()
            if part["category"]:
                opened.append((_respell(part["category"]), []))
                continue
            if not (part["word"] or opened):
                break
            node = _leaf(part) if part["word"] else _node(*opened.pop())
            if opened:
                opened[-1][1].append(node)
            elif term[place:].lstrip().startswith(")."):
                return Item(node, start[1])
            else:
                break
        place = len(term) - len(term[place:].lstrip(", \n")) if term[place:].strip() else place
        raise UsageError(
            "the term is malformed here" if term[place:].strip() else "it ends too soon"
        )
    except UsageError as error:
        return FileError(str(error), path, first_line + term.count("\n", 0, place))


def _leaf(part: re.Match[str]) -> Derivation:
    word = re.sub(r"\\(.)|'(')", lambda found: found[1] or found[2], part["word"][1:-1])
    if not word.strip():
        raise UsageError("a word is empty")
    tag = _TAG.search(part["attributes"])
    return Derivation(_respell(part["lexical"]), word=word, tag=tag[1] if tag else NO_TAG)


def _node(category: str, children: list[Derivation]) -> Derivation:
    if not 1 <= len(children) <= 2:
        raise UsageError(f"a node {category} needs one or two children")
    head = explain(category, *(child.category for child in children)).head
    return Derivation(category, tuple(children), head)


def _respell(category: str) -> str:
    def respell_atom(found: re.Match[str]) -> str:
        name, feature = _NAMES.get(found[1], found[1].upper()), found[2]
        return f"{name}[{feature}]" if feature and feature[0].islower() else name

    return parse_category(_ATOM.sub(respell_atom, category.strip("'"))).text
