"""The arc-hybrid transition system and its static oracle.

Position 0 is the root, the words are 1 to n, and n + 1 is the end of the sentence. A
configuration is a stack, which starts as [0], and the position in the buffer.

    shift   push the buffer's word, and generate the next one (buffer-next)
    left    pop the top, whose head is the buffer's word
    right   pop the top, whose head is the word below it
"""

from __future__ import annotations

import enum
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple


class Action(enum.IntEnum):
    SHIFT = 0
    LEFT = 1
    RIGHT = 2


class Step(NamedTuple):
    below: int  # the stack's second item; 0 if it has none
    top: int
    buffer: int
    action: Action


def to_positions(heads: Sequence[int]) -> list[int]:
    """The position of each word's head.

    >>> to_positions([1, 1, 1])
    [2, 0, 2]
    """
    return [0 if head == word else head + 1 for word, head in enumerate(heads)]


def from_positions(positions: Sequence[int]) -> list[int]:
    return [head - 1 if head else word for word, head in enumerate(positions)]


def oracle(heads: Sequence[int]) -> list[Step]:
    """The derivation of a projective tree that pops each word as early as it can.

    It stops at the last shift, since only right arcs can follow the end of the sentence.

    >>> [step.action.name for step in oracle([1, 1, 1])]
    ['SHIFT', 'LEFT', 'SHIFT', 'SHIFT']
    """
    head_of = [0, *to_positions(heads)]
    awaited = Counter(head_of)
    stack = [0]
    steps = []
    for buffer in range(1, len(heads) + 1):
        while len(stack) > 1 and not awaited[top := stack[-1]]:
            if head_of[top] not in (buffer, stack[-2]):
                break
            stack.pop()
            awaited[head_of[top]] -= 1
            action = Action.LEFT if head_of[top] == buffer else Action.RIGHT
            steps.append(Step(stack[-1], top, buffer, action))
        steps.append(Step(stack[-2] if len(stack) > 1 else 0, stack[-1], buffer, Action.SHIFT))
        stack.append(buffer)
    return steps
