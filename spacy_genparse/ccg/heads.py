r"""Head variables: which parts of a word's category stand for the same word.

    likes   (S{likes} \ NP{1}) / NP{2}
    which   (NP{1} \ NP{1}) / (S{2} / NP{1})       the gap is the noun that it modifies
    wants   (S{wants} \ NP{1}) / (S{2} \ NP{1})    its subject is its complement's

CCGbank's leaves spell this out. For other leaves, the rules here work it out from the category.
"""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from .category import BACKWARD, FORWARD, Category

_NOMINALS = ("N", "NP")
_NONFINITE = ("b", "ng", "pt", "pss")
# With these, "Kim promised Lee to go" has Kim go.
_SUBJECT_CONTROL = ("promis", "vow", "pledg")


class Variable:
    """Stands for some words, once it is filled. Variables that are unified share them."""

    __slots__ = ("_same", "_words")

    def __init__(self, *words: int) -> None:
        self._words = words
        self._same: Variable | None = None

    def find(self) -> Variable:
        variable = self
        while variable._same is not None:
            variable._same = variable._same._same or variable._same
            variable = variable._same
        return variable

    @property
    def words(self) -> tuple[int, ...]:
        return self.find()._words

    def unify(self, other: Variable) -> None:
        """Two that are both filled stay apart."""
        first, second = self.find(), other.find()
        if first is not second and not first._words:
            first._same = second
        elif first is not second and not second._words:
            second._same = first


class Sign(NamedTuple):
    """The head variables of a category, in its shape."""

    head: Variable
    parts: tuple[Sign, ...] = ()  # the result and the argument
    conjunct: Sign | None = None  # of a conjunction with its right conjunct

    @property
    def spine(self) -> list[Sign]:
        return [self, *self.parts[0].spine] if self.parts else [self]

    def unify(self, other: Sign) -> None:
        self.head.unify(other.head)
        for mine, theirs in zip(self.parts, other.parts, strict=False):
            mine.unify(theirs)


def blank(category: Category) -> Sign:
    return Sign(Variable(), tuple(map(blank, category.parts)))


def from_indices(category: Category, word: Variable) -> Sign:
    variables: dict[str, Variable] = defaultdict(Variable)

    def mark(part: Category, own: Variable | None) -> Sign:
        head = variables[part.index] if part.index else own or Variable()
        if not part.slash:
            return Sign(head)
        return Sign(head, (mark(part.result, own and head), mark(part.argument, None)))

    return mark(category, word)


def by_rule(category: Category, head: Variable, word: str = "") -> Sign:
    sign = _mark_spine(category, head)
    # Each argument with its sign, outermost first, as far as the one that the word modifies.
    arguments: list[tuple[Category, Sign]] = []
    modified = None
    for part, marked in zip(category.spine[:-1], sign.spine, strict=False):
        if marked.parts[0] is marked.parts[1]:
            modified = part.argument, marked.parts[1]
            break
        arguments.append((part.argument, marked.parts[1]))
    for argument, marked in arguments:
        if argument.slash and not argument.is_modifier:
            others = [entry for entry in arguments if entry[1] is not marked]
            if word.lower().startswith(_SUBJECT_CONTROL):
                others.reverse()
            filler = _find_filler(argument, others, modified, head)
            if filler:
                marked.parts[1].unify(filler)
    return sign


def _mark_spine(category: Category, head: Variable, is_whole: bool = True) -> Sign:
    if not category.slash:
        return Sign(head)
    argument = blank(category.argument)
    if category.is_modifier and not _is_verb(category, is_whole):
        return Sign(head, (argument, argument))
    if category.is_determiner or category.shape == "N/(N/PP)":
        return Sign(head, (Sign(argument.head), argument))
    return Sign(head, (_mark_spine(category.result, head, False), argument))


def _is_verb(modifier: Category, is_whole: bool) -> bool:
    r"""Some look like modifiers: "help" as `(S[b]\NP)/(S[b]\NP)`, and "said" after a quotation."""
    if modifier.result.text == "S[dcl]":
        return not is_whole
    return modifier.slash == FORWARD and modifier.spine[-1].feature in _NONFINITE


def _find_filler(
    argument: Category,
    others: list[tuple[Category, Sign]],
    modified: tuple[Category, Sign] | None,
    head: Variable,
) -> Sign | None:
    """What stands in for the outermost thing that a word's `argument` lacks."""
    gap, clause = argument.argument, argument.spine[-1]
    nouns = [sign for other, sign in others if other.name in _NOMINALS]
    if gap.name not in _NOMINALS:
        # "How tall is he?", "Where did he put it?" and the possessor in "her brother".
        alike = (sign for other, sign in others if other.shape == gap.shape)
        return next(alike, nouns[0] if nouns and clause.name == "N" else Sign(head))
    if nouns:
        return nouns[0]  # control, raising, auxiliaries, "tough", and "which book"
    if modified and modified[0].name in _NOMINALS:
        return None if clause.feature == "ng" else modified[1]  # relative clauses
    if modified:
        is_adverbial = modified[0].shape == "S\\NP" and argument.slash == BACKWARD
        return modified[1].parts[1] if is_adverbial and clause.feature != "dcl" else None
    # Questions and free relatives. In "how to go" and "a chance to go", nobody is named.
    return Sign(head) if argument.slash == FORWARD or clause.feature == "dcl" else None
