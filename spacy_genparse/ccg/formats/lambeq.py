"""The JSON that lambeq's `CCGTree.from_json` reads. Its types have few atoms and no features."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator

from .. import rules
from ..category import BACKWARD, FORWARD, Category, functor, parse_category
from ..derivation import Derivation

_ATOMS = {"PP": "p", "PR": "p"}
_RULES = {rules.LEXICAL: "L", rules.TYPE_CHANGING: "U", rules.FRAGMENTS: "UNK"}


def encode(derivation: Derivation) -> str:
    parts: list[str] = []
    for node, is_entering in derivation.walk():
        if is_entering:
            fields = {"type": _type(parse_category(node.category)), "rule": _rule(node)}
            if node.word is not None:
                fields["text"] = node.word
            separator = ", " if parts and parts[-1].endswith("}") else ""
            parts.append(
                separator + json.dumps(fields)[:-1] + ', "children": [' * (not node.is_leaf)
            )
        else:
            parts.append("}" if node.is_leaf else "]}")
    return "".join(parts)


def write(derivations: Iterable[Derivation]) -> Iterator[str]:
    return (encode(derivation) + "\n" for derivation in derivations)


def _type(category: Category) -> str:
    if category.conjunct:
        return _type(functor(category.conjunct, BACKWARD, category.conjunct))
    if category.slash:
        return f"({_type(category.result)}{category.slash}{_type(category.argument)})"
    return "punc" if category.is_punctuation else _ATOMS.get(category.name, category.name.lower())


def _rule(node: Derivation) -> str:
    if node.rule == rules.TYPE_RAISING:
        return "FTR" if parse_category(node.category).slash == FORWARD else "BTR"
    if node.rule == rules.IRREGULAR:
        # lambeq lets the punctuation rules change a type.
        left, right = (parse_category(child.category).is_punctuation for child in node.children)
        return "LP" if left else "RP" if right else "UNK"
    return _RULES.get(node.rule, node.rule.upper())
