"""A derivation: a tree of categories over a sentence's words.

Trees can be as deep as their sentences are long, so nothing here or in `formats` recurses on them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from .rules import FRAGMENTS, LEXICAL, explain

if TYPE_CHECKING:
    from .dependencies import Dependency

T = TypeVar("T")

FRAGMENT_CATEGORY = "FRAG"
NO_TAG = "XX"


@dataclass(eq=False, repr=False)
class Derivation:
    """A node and all below it. Two are equal if their AUTO lines are."""

    category: str
    children: tuple[Derivation, ...] = ()
    head: int = 0  # among the children
    # Of a leaf.
    word: str | None = None
    tag: str = NO_TAG
    original_tag: str | None = None  # the Penn Treebank's, where CCGbank changed it
    indexed_category: str | None = None  # with CCGbank's co-indexation
    token: Any = None
    # Of a whole parse.
    score: float | None = None
    log_prob: float | None = None

    @classmethod
    def from_auto(cls, line: str) -> Derivation:
        from .formats import auto

        return auto.decode(line)

    @classmethod
    def of_fragments(cls, parts: Sequence[Derivation]) -> Derivation:
        """The only part, or else all of them under one `FRAG` node."""
        if len(parts) == 1:
            return parts[0]
        flat = (piece for p in parts for piece in (p.children if p.is_fragmented else [p]))
        return cls(FRAGMENT_CATEGORY, tuple(flat))

    def to_auto(self) -> str:
        from .formats import auto

        return auto.encode(self)

    @property
    def is_leaf(self) -> bool:
        return self.word is not None

    @property
    def is_fragmented(self) -> bool:
        return self.category == FRAGMENT_CATEGORY and not self.is_leaf

    @property
    def rule(self) -> str:
        """`lex` for a leaf, `frag` over fragments, and otherwise one of those in `rules`."""
        if self.is_leaf or self.is_fragmented:
            return LEXICAL if self.is_leaf else FRAGMENTS
        return explain(self.category, *(child.category for child in self.children)).rule

    @cached_property
    def leaves(self) -> tuple[Derivation, ...]:
        return tuple(node for node in self.nodes() if node.is_leaf)

    @property
    def words(self) -> list[str]:
        return [leaf.word or "" for leaf in self.leaves]

    @cached_property
    def dependencies(self) -> tuple[Dependency, ...]:
        from .dependencies import find_dependencies

        return find_dependencies(self)

    def walk(self) -> Iterator[tuple[Derivation, bool]]:
        """Each node twice: with True on the way down, and with False on the way up."""
        agenda = [(self, True)]
        while agenda:
            node, is_entering = entry = agenda.pop()
            yield entry
            if is_entering:
                agenda.append((node, False))
                agenda += [(child, True) for child in reversed(node.children)]

    def nodes(self) -> list[Derivation]:
        """Children before their parent, and left before right: the order of shift and reduce."""
        found, agenda = [], [self]
        while agenda:
            found.append(agenda.pop())
            agenda += found[-1].children
        return found[::-1]

    def spans(self) -> Iterator[tuple[Derivation, int, int]]:
        """The same, each with the range of its leaves."""
        starts: list[int] = []
        end = 0
        for node, is_entering in self.walk():
            if is_entering:
                starts.append(end)
                end += node.is_leaf
            else:
                yield node, starts.pop(), end

    def fold(self, build: Callable[[Derivation, list[T]], T]) -> T:
        """Make a value for each node from those of its children, and return the last."""
        stack: list[T] = []
        for node in self.nodes():
            first = len(stack) - len(node.children)
            stack[first:] = [build(node, stack[first:])]
        return stack[0]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Derivation) and self.to_auto() == other.to_auto()

    def __hash__(self) -> int:
        return hash(self.to_auto())

    def __repr__(self) -> str:
        return f"<{self.category}: {' '.join(self.words)}>"

    def __str__(self) -> str:
        from .formats import text

        return text.encode(self)

    def __reduce__(self) -> tuple[Any, ...]:
        # spaCy's Tokens cannot be pickled.
        scores = {"score": self.score, "log_prob": self.log_prob}
        return Derivation.from_auto, (self.to_auto(),), scores
