r"""The combinatory rules.

    fa, ba      X/Y  Y      =>  X             application
    fc, bc      X/Y  Y/Z    =>  X/Z           composition
    fx, bx      X/Y  Y\Z    =>  X\Z           crossed composition
    gfc, ...    X/Y  Y/Z/W  =>  X/Z/W         the same, generalised
    conj        conj X      =>  X\X           or CCGbank's X[conj]; `ba` adds the left conjunct
    lp, rp      ,    X      =>  X             punctuation on the left or right
    tr          X           =>  T/(T\X)       type-raising

The backward rules mirror the forward ones. A bare `S`, like `S[X]`, has a feature variable, which
is one for the whole category. What no rule explains is `unary`, or with two children `other`.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from .category import BACKWARD, FORWARD, Category, atom, conjoined, functor, parse_category

LEXICAL, FRAGMENTS = "lex", "frag"
TYPE_RAISING, TYPE_CHANGING, IRREGULAR = "tr", "unary", "other"
CONJUNCTION, LEFT_PUNCTUATION, RIGHT_PUNCTUATION = "conj", "lp", "rp"
MAX_DEGREE = 3

_CONJUNCTIONS = frozenset(["conj", ",", ";", ":"])
_OPEN_FEATURES = (None, "X", "nb")


class Combination(NamedTuple):
    rule: str
    result: Category
    head: int  # 0 for the left child, 1 for the right
    primary: int | None = None  # the child that takes the other as its argument
    degree: int = 0  # how many of the other's arguments it passes on


def combine(left: Category, right: Category) -> Iterator[Combination]:
    r"""Every way in which the rules join two categories.

    >>> [c[:2] for c in combine(parse_category(r"S/(S\NP)"), parse_category(r"(S[dcl]\NP)/NP"))]
    [('fc', S[dcl]/NP)]
    """
    if left.slash == FORWARD:
        yield from _consume(left, right, 0)
    if right.slash == BACKWARD:
        yield from _consume(right, left, 1)
    if right.conjunct and matches(left, right.conjunct):
        yield Combination("ba", left, 0, 1)
    if right.is_punctuation:
        yield Combination(RIGHT_PUNCTUATION, left, 0)
    if left.is_punctuation:
        yield Combination(LEFT_PUNCTUATION, right, 1)
    if left.name in _CONJUNCTIONS and not right.is_punctuation and not right.conjunct:
        yield Combination(CONJUNCTION, functor(right, BACKWARD, right), 1)
        yield Combination(CONJUNCTION, conjoined(right), 1)


def _consume(primary: Category, other: Category, side: int) -> Iterator[Combination]:
    passes_head = primary.is_modifier or primary.is_type_raised or primary.is_determiner
    spine = other.spine
    for degree, part in enumerate(spine[: MAX_DEGREE + 1]):
        pairs = _pair_atoms(primary.argument, part)
        if pairs is None:
            continue
        result = part if primary.is_modifier else _bind(primary.result, pairs)
        if result.feature == "nb":
            result = atom(result.name)
        mirrored = [] if primary.is_modifier else [(b, a) for a, b in pairs]
        for passed in reversed(spine[:degree]):
            result = functor(result, passed.slash, _bind(passed.argument, mirrored))
        kind = "a" if not degree else "c" if spine[degree - 1].slash == primary.slash else "x"
        rule = "g" * (degree > 1) + "fb"[side] + kind
        yield Combination(rule, result, side ^ passes_head, side, degree)


def matches(first: Category, second: Category) -> bool:
    """Whether they are the same but for features that one of them leaves open."""
    return _pair_atoms(first, second) is not None


def _pair_atoms(first: Category, second: Category) -> list[tuple[Category, Category]] | None:
    if first.slash != second.slash or first.name != second.name:
        return None
    if first.slash:
        results, arguments = map(_pair_atoms, first.parts, second.parts)
        return None if results is None or arguments is None else results + arguments
    if first.conjunct and second.conjunct:
        return _pair_atoms(first.conjunct, second.conjunct)
    is_open = first.feature in _OPEN_FEATURES or second.feature in _OPEN_FEATURES
    return [(first, second)] if is_open or first.feature == second.feature else None


def _is_variable(category: Category) -> bool:
    return category.feature == "X" or category.text == "S"


def _bind(category: Category, pairs: list[tuple[Category, Category]]) -> Category:
    """Give the category's variable the feature that it met in `pairs`."""
    met = (b.feature for a, b in pairs if _is_variable(a) and b.feature not in _OPEN_FEATURES)
    feature = next(met, None)

    def fill(part: Category) -> Category:
        if part.slash:
            return functor(fill(part.result), part.slash, fill(part.argument))
        return atom(part.name, feature) if _is_variable(part) else part

    return fill(category) if feature else category


@lru_cache(maxsize=1 << 14)
def explain(result: str, *children: str) -> Combination:
    """The rule behind a node with one or two children. Treebanks are loose about features."""
    wanted, *parts = map(parse_category, (result, *children))
    if len(parts) == 1:
        is_raised = wanted.is_type_raised and wanted.argument.argument.shape == parts[0].shape
        return Combination(TYPE_RAISING if is_raised else TYPE_CHANGING, wanted, 0)
    plain = [parse_category(part.shape) for part in parts]
    found = [*combine(*parts), *combine(*plain)]
    fitting = [c for c in found if c.result == wanted] or [
        c for c in found if c.result.shape == wanted.shape
    ]
    if fitting:
        return fitting[0]._replace(result=wanted)
    return Combination(IRREGULAR, wanted, int(parts[0].is_punctuation or parts[0].name == "conj"))
