"""The constants of names, numbers, dates and times, from the words that their nodes cover."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from .structure import NO_SPAN, GoldGraph

_CARDINALS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety "
    "hundred thousand million billion trillion"
)
_ORDINALS = (
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth "
    "thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth "
    "thirtieth fortieth fiftieth sixtieth seventieth eightieth ninetieth hundredth thousandth "
    "millionth billionth trillionth"
)
_VALUES = [*range(20), *range(20, 101, 10), 10**3, 10**6, 10**9, 10**12]
_NUMBERS = {
    word: str(value)
    for words in (_CARDINALS, _ORDINALS)
    for word, value in zip(words.split(), _VALUES, strict=True)
}
_STYLES: dict[str, Callable[[str], bool]] = {
    "name": lambda value: value[:1].isupper(),
    "number": str.isdigit,
    "lower": str.islower,
}
_NAME = "named"
_MIN_NAME_COUNT = 3
# Several of PyDelphin's formats cannot read these back from a constant.
_UNWRITABLE = {
    **dict.fromkeys([*range(0x20), 0xFFFE, 0xFFFF], "\ufffd"),
    ord('"'): "”",
    ord("\\"): "∖",
}


def join_words(words: Sequence[str]) -> str:
    """Words as the English Resource Grammar writes them in one constant or lemma.

    >>> join_words(["Gaz", "de", "France"]), join_words(["PC", "-", "6082"])
    ('Gaz+de+France', 'PC-6082')
    """
    parts = [words[0]]
    for before, word in pairwise(words):
        parts.append("+" + word if before[-1].isalnum() and word[0].isalnum() else word)
    return "".join(parts)


@dataclass
class Constants:
    # For each predicate that takes a constant, those that the rules miss, by lower-case text.
    learnt: dict[str, dict[str, str]]
    styles: dict[str, str]  # how most of each one's constants are written: a key of `_STYLES`
    # Names are an open class, so they are copied. These few are respelt, by their exact text.
    names: dict[str, str] = field(default_factory=dict)

    @classmethod
    def fit(cls, gold: Iterable[GoldGraph]) -> Constants:
        seen: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
        without: Counter[str] = Counter()
        for graph in gold:
            for predicate, start, end, constant, _ in graph.structure.nodes:
                if constant is None:
                    without[predicate] += 1
                elif start != NO_SPAN:
                    seen[predicate][join_words(graph.words[start:end]), constant] += 1
        constants = cls({}, {})
        for predicate, pairs in sorted(seen.items()):
            if pairs.total() <= without[predicate]:
                continue
            values = [value for _, value in pairs.elements()]
            constants.styles[predicate] = max(_STYLES, key=lambda s: sum(map(_STYLES[s], values)))
            if predicate == _NAME:
                constants.styles[predicate], constants.learnt[predicate] = "name", {}
                constants.names = constants._respellings(pairs)
                continue
            commonest: dict[str, tuple[str, str]] = {}
            for (text, value), _ in pairs.most_common():
                commonest.setdefault(text.lower(), (text, value))
            constants.learnt[predicate] = {
                key: value
                for key, (text, value) in commonest.items()
                if constants._by_rule(predicate, text) != value
            }
        return constants

    def _respellings(self, pairs: Counter[tuple[str, str]]) -> dict[str, str]:
        """The case of "ibm", and the singular of "Americans" if that is often seen."""
        commonest: dict[str, str] = {}
        for (text, value), count in pairs.most_common():
            is_recased = text == value.lower() and len(text) > 2
            is_shortened = count >= _MIN_NAME_COUNT and text in (f"{value}s", f"{value}.")
            commonest.setdefault(text, value if is_recased or is_shortened else text)
        return {t: v for t, v in commonest.items() if t != v != self._by_rule(_NAME, t)}

    def find(self, predicate: str, words: Sequence[str]) -> str | None:
        learnt = self.learnt.get(predicate)
        if learnt is None:
            return None
        text = join_words(words)
        key = text.lower()
        known = learnt.get(key) or learnt.get(key.rstrip(".")) or learnt.get(key.replace("-", "+"))
        known = known or (self.names.get(text) if predicate == _NAME else None)
        return (known or self._by_rule(predicate, text)).translate(_UNWRITABLE)

    def _by_rule(self, predicate: str, text: str) -> str:
        if self.styles[predicate] == "lower":
            return text.lower()
        if self.styles[predicate] == "name":
            is_initial = len(text) == 2 and text[1] == "."
            name = text[0] if is_initial else text
            return name.capitalize() if name.islower() and name.isalpha() else name
        return _NUMBERS.get(text.lower().rstrip("."), text)
