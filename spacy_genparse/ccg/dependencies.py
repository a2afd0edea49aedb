"""Predicate-argument dependencies, from unifying head variables up a derivation.

Each argument of a word's category is a slot, which holds a variable. Whichever words that variable
comes to stand for are the slot's arguments, however far away they are. The order of unifications
does not matter, so derivations that differ only spuriously have the same dependencies.
"""

from __future__ import annotations

from itertools import count
from typing import NamedTuple

from . import rules
from .category import Category, parse_category
from .derivation import Derivation
from .heads import Sign, Variable, blank, by_rule, from_indices


class Dependency(NamedTuple):
    head: int  # positions among the leaves
    category: str  # the head's
    slot: int  # from 1, the innermost argument
    argument: int


def find_dependencies(derivation: Derivation) -> tuple[Dependency, ...]:
    slots: list[tuple[int, str, int, Variable]] = []
    positions = count()

    def build(node: Derivation, children: list[Sign]) -> Sign:
        if node.is_fragmented:
            return Sign(Variable())
        if children:
            return _combine(node, children)
        position = next(positions)
        sign = _mark_leaf(node, Variable(position))
        spine = sign.spine[:-1]
        for slot, part in zip(range(len(spine), 0, -1), spine, strict=True):
            result, argument = part.parts
            slots.append((position, node.category, slot, argument.head))
            # The inner arguments of a modifier are those of what it modifies.
            if result.head is argument.head:
                break
        return sign

    derivation.fold(build)
    return tuple(
        sorted(
            Dependency(head, category, slot, argument)
            for head, category, slot, variable in slots
            for argument in variable.words
            if argument != head
        )
    )


def _mark_leaf(leaf: Derivation, word: Variable) -> Sign:
    if leaf.indexed_category:
        return from_indices(parse_category(leaf.indexed_category), word)
    return by_rule(parse_category(leaf.category), word, leaf.word or "")


def _combine(node: Derivation, signs: list[Sign]) -> Sign:
    rule, result, head, primary, degree = rules.explain(
        node.category, *(child.category for child in node.children)
    )
    if primary is not None:
        return _consume(signs[primary], signs[1 - primary], degree)
    if rule == rules.TYPE_RAISING:
        target = blank(result.result)
        return Sign(signs[0].head, (target, Sign(Variable(), (target, signs[0]))))
    sign, category = signs[head], parse_category(node.children[head].category)
    if rule == rules.CONJUNCTION:
        return _awaiting_conjunct(sign)
    if category.shape == result.shape:
        return sign
    if result.conjunct:
        return _awaiting_conjunct(_change_type(sign, category, result.conjunct))
    return _change_type(sign, category, result)


def _awaiting_conjunct(sign: Sign) -> Sign:
    return Sign(sign.head, (sign, sign), sign)


def _consume(primary: Sign, other: Sign, degree: int) -> Sign:
    spine = other.spine
    if not primary.parts or degree >= len(spine):  # a treebank's own categories can disagree
        return other
    if primary.conjunct:
        result = _coordinate(spine[degree], primary.conjunct, {})
    else:
        result, argument = primary.parts
        argument.unify(spine[degree])
    for passed in reversed(spine[:degree]):
        result = Sign(result.head if result.head.words else passed.head, (result, passed.parts[1]))
    # A modifier of a conjunction and its conjunct leaves them waiting for the other conjunct.
    is_waiting = other.conjunct and not degree and result is primary.parts[1]
    return other if is_waiting and not primary.conjunct else result


def _coordinate(left: Sign, right: Sign, joint: dict[tuple[Variable, Variable], Variable]) -> Sign:
    """Conjuncts pool the heads that they have, and share the arguments that they lack."""
    pair = first, second = left.head.find(), right.head.find()
    if first.words and second.words:
        if pair not in joint:
            joint[pair] = Variable(*dict.fromkeys(first.words + second.words))
        head = joint[pair]
    else:
        first.unify(second)
        head = first
    parts = zip(left.parts, right.parts, strict=False)
    return Sign(head, tuple(_coordinate(a, b, joint) for a, b in parts))


def _change_type(sign: Sign, category: Category, result: Category) -> Sign:
    """A clause that becomes a modifier gets the noun, or the subject, in place of its gap."""
    changed = by_rule(result, sign.head)
    if result.is_modifier and sign.parts and category.slash and category.argument.name == "NP":
        modified = changed.parts[1]
        if result.argument.name in ("N", "NP"):
            sign.parts[1].unify(modified)
        elif result.argument.shape == category.shape:
            sign.parts[1].unify(modified.parts[1])
    return changed
