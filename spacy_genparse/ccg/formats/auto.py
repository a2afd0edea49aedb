r"""CCGbank's AUTO format: a line `ID=...`, and then the tree on one line.

    (<T NP 1 2> (<L NP/N DT DT the NP_1/N_1>) (<L N NN NN owl N>) )

A node has its category, its head child and the number of its children. A leaf has its category,
two parts of speech, its word, and its category again, which CCGbank co-indexes.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...errors import FileError, UsageError
from ..category import parse_category
from ..derivation import FRAGMENT_CATEGORY, Derivation
from .escaping import escape, unescape

_PART = re.compile(
    r"\s*(?:\(<L\s+(\S+)\s+(\S+)\s+(\S+)\s+(\S+)\s+([^\s>]+)>\s*\)"
    r"|\(<T\s+(\S+)\s+(\d{1,6})\s+(\d{1,6})>|\))"
)
_FIELD = re.compile(r"(?:^|\s)(ID|PARSER)=(\S*)")


class Item(NamedTuple):
    derivation: Derivation
    id: str = ""
    origin: str = ""  # the PARSER field


def encode(derivation: Derivation) -> str:
    parts = []
    for node, is_entering in derivation.walk():
        if node.word is None:
            opening = f"(<T {node.category} {node.head} {len(node.children)}>"
            parts.append(opening if is_entering else ")")
        elif is_entering:
            tags = f"{node.tag} {node.original_tag or node.tag}"
            indexed = node.indexed_category or node.category
            parts.append(f"(<L {node.category} {tags} {escape(node.word)} {indexed}>)")
    return " ".join(parts)


def decode(line: str) -> Derivation:
    line = line.rstrip()
    opened: list[tuple[str, int, int, list[Derivation]]] = []
    place = 0
    while part := _PART.match(line, place):
        place = part.end()
        if part[6]:
            opened.append((parse_category(part[6]).text, int(part[7]), int(part[8]), []))
            continue
        if not (part[1] or opened):
            raise UsageError(f"the bracket at character {place} closes nothing")
        node = _leaf(*part.groups()[:5]) if part[1] else _node(*opened.pop(), bool(opened))
        if opened:
            opened[-1][3].append(node)
        elif place < len(line):
            raise UsageError(f"there is text after the tree, from character {place + 1}")
        else:
            return node
    if place == len(line):
        raise UsageError("the tree ends too soon")
    raise UsageError(f"expected a node at character {place + 1}, not {line[place:][:30]!r}")


def _leaf(category: str, tag: str, original_tag: str, word: str, indexed: str) -> Derivation:
    leaf = Derivation(parse_category(category).text, word=unescape(word), tag=tag)
    leaf.original_tag = None if original_tag == tag else original_tag
    # Some parsers write a placeholder here, and a few of CCGbank's disagree with the category.
    if (
        re.search(r"_\d", indexed)
        and parse_category(indexed).shape == parse_category(category).shape
    ):
        leaf.indexed_category = indexed
    return leaf


def _node(
    category: str, head: int, count: int, children: list[Derivation], has_parent: bool
) -> Derivation:
    if count != len(children):
        raise UsageError(f"a node {category} should have {count} children, but has {len(children)}")
    if category == FRAGMENT_CATEGORY:
        if has_parent:
            raise UsageError(f"{category} may only be the root")
    elif not head < count <= 2:
        raise UsageError(f"a node {category} needs one or two children, of which one is its head")
    return Derivation(category, tuple(children), head)


def read(lines: Iterable[tuple[int, str]], path: str) -> Iterator[Item | FileError]:
    """The `ID=` lines are optional, and lines that start with `#` are passed over."""
    fields: dict[str, str] = {}
    for number, line in lines:
        if line.lstrip().startswith("ID="):
            fields = dict(_FIELD.findall(line))
        elif line.strip() and not line.startswith("#"):
            try:
                yield Item(decode(line), fields.get("ID", ""), fields.get("PARSER", ""))
            except UsageError as error:
                yield FileError(str(error), path, number)
            fields = {}


def write(derivations: Iterable[Derivation]) -> Iterator[str]:
    for number, derivation in enumerate(derivations, start=1):
        yield f"ID={number} PARSER=spacy_genparse NUMPARSE=1\n{encode(derivation)}\n"
