r"""Categories: atoms such as `S[dcl]`, and functors such as `(S[dcl]\NP)/NP`, result first."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache

from ..errors import UsageError

FORWARD, BACKWARD = "/", "\\"
MAX_ATOMS = 100  # which also bounds how deeply a category nests

_CONJUNCT = "[conj]"
_PUNCTUATION = frozenset([",", ".", ":", ";", "LRB", "RRB", "LQU", "RQU"])
_PART = re.compile(
    r"(?P<mark>[(/\\])|"
    r"(?:\)|(?P<name>[^\s()\[\]/\\_<>]+)(?:\[(?P<feature>\w+)\])?)(?:_(?P<index>\d+)(?::[BU])?)?"
)


@dataclass(frozen=True, slots=True)
class Category:
    """Two are equal if they are spelt alike. `index` is CCGbank's co-indexation of heads."""

    text: str
    name: str = field(default="", compare=False)  # of an atom
    feature: str | None = field(default=None, compare=False)
    slash: str = field(default="", compare=False)  # of a functor
    parts: tuple[Category, ...] = field(default=(), compare=False)
    index: str | None = field(default=None, compare=False)
    # CCGbank's `X[conj]`, a conjunction with its right conjunct, is an atom around that X.
    conjunct: Category | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        return self.text

    @property
    def result(self) -> Category:
        return self.parts[0]

    @property
    def argument(self) -> Category:
        return self.parts[1]

    @property
    def spine(self) -> list[Category]:
        """Itself, its result, that one's result, and so on to an atom."""
        return [self, *self.result.spine] if self.slash else [self]

    @property
    def shape(self) -> str:
        """The spelling without features."""
        return re.sub(r"\[(?!conj\])\w+\]", "", self.text)

    @property
    def is_modifier(self) -> bool:
        return bool(self.slash) and self.result == self.argument

    @property
    def is_type_raised(self) -> bool:
        if not self.slash or self.argument.slash in ("", self.slash):
            return False
        return self.result == self.argument.result

    @property
    def is_determiner(self) -> bool:
        return self.slash == FORWARD and self.shape in ("NP/N", "NP/(N/PP)")

    @property
    def is_punctuation(self) -> bool:
        return self.name in _PUNCTUATION


def atom(name: str, feature: str | None = None, index: str | None = None) -> Category:
    return Category(f"{name}[{feature}]" if feature else name, name, feature, index=index)


def functor(result: Category, slash: str, argument: Category, index: str | None = None) -> Category:
    text = slash.join(f"({part.text})" if part.slash else part.text for part in (result, argument))
    return Category(text, slash=slash, parts=(result, argument), index=index)


def conjoined(category: Category) -> Category:
    return Category(category.text + _CONJUNCT, _CONJUNCT, conjunct=category)


@lru_cache(maxsize=1 << 13)
def parse_category(text: str) -> Category:
    r"""Slashes group to the left, and redundant brackets are dropped.

    >>> parse_category(r"((S[dcl]\NP_1/(NP)))"), parse_category(r"S\NP[conj]").conjunct
    ((S[dcl]\NP)/NP, S\NP)
    """
    plain = text.removesuffix(_CONJUNCT)
    if plain.count(FORWARD) + plain.count(BACKWARD) >= MAX_ATOMS:
        raise UsageError(f"a category has over {MAX_ATOMS} atoms")
    category = _parse(plain)
    if category is None:
        raise UsageError(f"the category {text[:200]} is malformed")
    return category if plain == text else conjoined(category)


def _parse(text: str) -> Category | None:
    outer: list[tuple[Category | None, str]] = []
    left: Category | None = None
    slash, place = "", 0
    while place < len(text):
        part = _PART.match(text, place)
        if part is None:
            return None
        place = part.end()
        wants_operand = left is None or bool(slash)
        if wants_operand != (part[0] == "(" or bool(part["name"])):
            return None
        if part[0] == "(":
            outer.append((left, slash))
            left, slash = None, ""
        elif part["mark"]:
            slash = part[0]
        else:
            if part["name"]:
                operand = atom(part["name"], part["feature"], part["index"])
            elif outer and left:
                operand = _with_index(left, part["index"])
                left, slash = outer.pop()
            else:
                return None
            left, slash = functor(left, slash, operand) if left else operand, ""
    return None if outer or slash else left


def _with_index(category: Category, index: str | None) -> Category:
    return replace(category, index=index) if index else category
