"""A parser's categories and actions, numbered, with tables of what each action makes of what.

The categories are those of the training data. Two of them combine as they did there, irregular
rules included, or by any combinatory rule that occurs there and gives one of those categories.

A derivation is a sequence of steps, one for each node, children first. A step is an action and the
category that it leaves on top of the stack.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from . import rules
from .category import FORWARD, Category, parse_category
from .derivation import NO_TAG, Derivation

SHIFT, FINISH = 0, 1  # the other actions reduce two items, or change one
NO_CATEGORY = 0
MAX_UNARY_CHAIN = 3
# The columns of `binary` and `unary`; a unary rule's child counts as its right one.
LEFT, RIGHT, ACTION, RESULT, HEAD, COUNT = range(6)

Step = tuple[int, int]
Children = tuple[str, ...]
Leaf = tuple[str, str, str | None]  # a category, a word, and the category co-indexed


def longest_unary_chain(derivation: Derivation) -> int:
    longest = chain = 0
    for node in derivation.nodes():
        chain = chain + 1 if len(node.children) == 1 else 0
        longest = max(longest, chain)
    return longest


class Grammar:
    def __init__(self, data: dict[str, Any], table: np.ndarray) -> None:
        self.data, self.table = data, table
        # The lexical ones come first.
        self.categories: list[str] = ["", *data["labels"], *data["phrasal"]]
        self.lexical_count = 1 + len(data["labels"])
        self.category_ids = {category: i for i, category in enumerate(self.categories)}
        self.actions: list[str] = data["actions"]
        self.tags: list[str] = data["tags"]
        self.max_unaries: int = data["max_unaries"]
        self.root_counts = np.array([data["roots"].get(name, 0) for name in self.categories])

        rows = table.astype(np.int64)
        self.binary, self.unary = (rows[(rows[:, LEFT] == 0) == alone] for alone in (False, True))
        size, binary = len(self.categories), self.binary
        # `table` is sorted, so pair p's rules are `binary[pair_starts[p] : pair_starts[p + 1]]`.
        keys, starts, pairs = np.unique(binary[:, LEFT] * size + binary[:, RIGHT], True, True)
        self.pair_ids = np.zeros((size, size), dtype=np.int32)
        self.pair_ids.flat[keys] = 1 + np.arange(len(keys))
        self.pair_starts = np.array([0, *starts, len(binary)])
        self._binary_results = np.zeros((1 + len(keys), len(self.actions)), dtype=np.int16)
        self._binary_results[1 + pairs, binary[:, ACTION]] = binary[:, RESULT]
        self.heads = np.zeros(self._binary_results.shape, dtype=np.int8)
        self.heads[1 + pairs, binary[:, ACTION]] = binary[:, HEAD]
        self._unary_results = np.zeros((size, len(self.actions)), dtype=np.int16)
        self._unary_results[self.unary[:, RIGHT], self.unary[:, ACTION]] = self.unary[:, RESULT]
        self.is_unary: np.ndarray = self._unary_results.max(0) > 0

    @classmethod
    def fit(cls, gold: Iterable[Derivation]) -> Grammar:
        leaves: Counter[Leaf] = Counter()
        seen: Counter[tuple[Children, str, int]] = Counter()
        roots: Counter[str] = Counter()
        tags, max_unaries = set(), 0
        for derivation in gold:
            roots[derivation.category] += 1
            max_unaries = max(max_unaries, longest_unary_chain(derivation))
            for node in derivation.nodes():
                if node.word is None:
                    seen[tuple(c.category for c in node.children), node.category, node.head] += 1
                else:
                    indexed = node.indexed_category and _renumbered(node.indexed_category)
                    leaves[node.category, node.word.lower(), indexed] += 1
                    tags.add(node.tag)
        lexical = sorted({category for category, _, _ in leaves})
        phrasal = sorted({result for _, result, _ in seen}.difference(lexical))
        entries = _name_seen_rules(seen)
        known = {action for _, action in entries}
        # A derivation must have only one sequence of steps, so a node has only one action.
        nodes = {(children, result) for children, result, _ in seen}
        for children, (rule, made, head, *_) in _combinations([*lexical, *phrasal]):
            if rule in known and (children, made.text) not in nodes:
                nodes.add((children, made.text))
                entries.setdefault((children, rule), (made.text, head, 0))
        actions = ["shift", "finish", *sorted(known)]
        ids = {category: i for i, category in enumerate(["", *lexical, *phrasal])}
        table = sorted(
            (*(ids[c] for c in ["", *children][-2:]), actions.index(action), ids[result], head, n)
            for (children, action), (result, head, n) in entries.items()
        )
        data = {
            "labels": lexical,
            "phrasal": phrasal,
            "actions": actions,
            "tags": sorted(tags - {NO_TAG}) or [NO_TAG],
            "max_unaries": max_unaries,
            "roots": dict(roots),
            "indexed": _commonest_indexations(leaves),
        }
        rows = np.array(table).reshape(-1, COUNT + 1).clip(max=np.iinfo(np.int16).max)
        return cls(data, rows.astype(np.int16))

    def results(self, second: np.ndarray, top: np.ndarray) -> np.ndarray:
        """What each action makes of a stack's last two categories: [stacks, actions]."""
        return self._binary_results[self.pair_ids[second, top]] + self._unary_results[top]

    def oracle(self, derivation: Derivation) -> list[Step] | None:
        """None if the derivation has a category or a rule that the grammar lacks."""
        steps = []
        for node in derivation.nodes():
            result, *children = (
                self.category_ids.get(n.category, 0) for n in (node, *node.children)
            )
            if len(children) == 2:
                options = self._binary_results[self.pair_ids[children[0], children[1]]].tolist()
            elif children:
                options = self._unary_results[children[0]].tolist()
            else:
                options = [result] if result < self.lexical_count else []
            if not result or result not in options:
                return None
            steps.append((options.index(result), result))
        return steps

    def build(self, steps: Iterable[Step], words: Sequence[str], tags: Sequence[int]) -> Derivation:
        """If the steps leave several items on the stack, those are fragments."""
        stack: list[Derivation] = []
        position, indexed = 0, self.data["indexed"]
        for action, result in steps:
            node = Derivation(self.categories[result])
            if action == SHIFT:
                node.word, node.tag = words[position], self.tags[tags[position]]
                position += 1
                if indexed:
                    own = indexed.get(f"{node.category} {node.word.lower()}")
                    node.indexed_category = own or indexed.get(node.category)
            elif self.is_unary[action]:
                node.children = (stack.pop(),)
            else:
                right, left = stack.pop(), stack.pop()
                pair = self.pair_ids[tuple(self.category_ids[c.category] for c in (left, right))]
                node.children, node.head = (left, right), self.heads.item(pair, action)
            stack.append(node)
        return Derivation.of_fragments(stack)


def _name_seen_rules(
    seen: Counter[tuple[Children, str, int]],
) -> dict[tuple[Children, str], tuple[str, int, int]]:
    """The result, head and count, by children and action.

    An action is a rule's name, and also its result's wherever the name leaves that open.
    """
    entries: dict[tuple[Children, str], tuple[str, int, int]] = {}
    named = set()
    for (children, result, head), count in seen.most_common():
        if (children, result) not in named:
            named.add((children, result))
            rule = rules.explain(result, *children).rule
            is_open = len(children) == 1 or rule == rules.IRREGULAR or (children, rule) in entries
            entries[children, f"{rule} {result}" if is_open else rule] = result, head, count
    return entries


def _combinations(names: Sequence[str]) -> Iterator[tuple[Children, rules.Combination]]:
    """All that the rules make of two of the categories, where that is a third."""
    categories = list(map(parse_category, names))
    by_part: dict[str, list[Category]] = defaultdict(list)
    for category in categories:
        for part in category.spine[: rules.MAX_DEGREE + 1]:
            by_part[part.shape].append(category)
    pairs: list[tuple[Category, Category]] = []
    for category in categories:
        if category.slash:
            for other in by_part[category.argument.shape]:
                pairs.append((category, other) if category.slash == FORWARD else (other, category))
        elif category.conjunct:
            pairs += [(other, category) for other in by_part[category.conjunct.shape]]
        elif category.is_punctuation or category.name == "conj":
            pairs += [p for other in categories for p in ((category, other), (other, category))]
    known = set(names)
    for left, right in dict.fromkeys(pairs):
        for combination in rules.combine(left, right):
            if combination.result.text in known:
                yield (left.text, right.text), combination


def _commonest_indexations(leaves: Counter[Leaf]) -> dict[str, str]:
    """By category, and for the words that differ, such as "promise", by category and word."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for (category, word, indexed), count in leaves.items():
        if indexed:
            counts[category][indexed] += count
            counts[f"{category} {word}"][indexed] += count
    best = {key: forms.most_common(1)[0][0] for key, forms in counts.items()}
    return {key: f for key, f in best.items() if " " not in key or f != best[key.split(" ")[0]]}


def _renumbered(indexed: str) -> str:
    numbers: dict[str, int] = {}
    return re.sub(r"_\d+", lambda m: f"_{numbers.setdefault(m[0], len(numbers) + 1)}", indexed)
