"""From words to predicates. A model chooses a label such as `_*_v_1`, and this gives it a lemma.

A word's options are the known predicates that its possible lemmas have. Words and lemmas are
matched without spaces, hyphens and full stops, so "cell phones", "cell-phones" and "cellphones"
all find `_cell+phone_n_1`. What the rules of `morphology` miss is learnt as an exception.
"""

from __future__ import annotations

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from .constants import join_words
from .morphology import possible_lemmas
from .predicates import delexicalize, is_unknown, lexicalize, split_surface
from .semi import Frames
from .structure import NO_SPAN, GoldGraph

_MAX_WORDS = 7  # in a lemma, hyphens included
_MAX_KEY_LENGTH = 60
_MIN_STEM_LENGTH = 3  # after a prefix
_JOINERS = str.maketrans("", "", " +-.")


class Options(NamedTuple):
    """What the lexicon knows of a word in its sentence."""

    predicates: dict[str, str]  # by label
    features: tuple[int, ...]  # hashes


def _key(text: str) -> str:
    return text.translate(_JOINERS) or text


def hash_feature(feature: str) -> int:
    return zlib.crc32(feature.encode())


@lru_cache(maxsize=1 << 12)
def frame_features(frame: str) -> tuple[int, ...]:
    return tuple(map(hash_feature, frame.split()))


@dataclass(eq=False)
class Lexicon:
    frames: Frames
    attested: list[str]  # the surface predicates of the training data that have no frame
    # The (lemma, part of speech) pairs of lower-case words, which are joined by spaces.
    exceptions: dict[str, list[Sequence[str]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._by_lemma: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self._beginnings: set[str] = set()
        self._prefixes: dict[str, list[str]] = defaultdict(list)
        for predicate in sorted([*self.frames, *self.attested]):
            if surface := split_surface(predicate):
                lemma, pos = surface
                self._by_lemma[_key(lemma)].append((pos, predicate))
                if lemma.endswith("-"):
                    self._prefixes[_key(lemma)].append(predicate)
                elif not lemma.isalpha():
                    self._beginnings.update(accumulate(map(_key, re.split("[+-]", lemma)[:-1])))
        self._prefix_keys = tuple(self._prefixes)
        self._exceptions: dict[str, list[Sequence[str]]] = defaultdict(list)
        for words, lemmas in self.exceptions.items():
            self._exceptions[_key(words)] += lemmas
            self._beginnings.update(map(_key, accumulate(words.split(" ")[:-1])))
        self._look_up = lru_cache(maxsize=1 << 15)(self._analyse)

    @classmethod
    def fit(cls, gold: Iterable[GoldGraph], frames: Frames) -> Lexicon:
        seen = Counter(
            (" ".join(graph.words[node.start : node.end]).lower(), node.predicate)
            for graph in gold
            for node in graph.structure.nodes
            if node.start != NO_SPAN and node.predicate.startswith("_")
        )
        surface = {predicate for _, predicate in seen if split_surface(predicate)}
        by_rule = cls(frames, sorted(surface.difference(frames)))
        exceptions: dict[str, list[Sequence[str]]] = defaultdict(list)
        decided = set()
        for (text, predicate), count in seen.most_common():
            label, words = delexicalize(predicate), text.split(" ")
            if predicate in surface and (text, label) not in decided and len(words) <= _MAX_WORDS:
                decided.add((text, label))
                options = by_rule.options(words)[0]
                # One sighting can be a slip, so it adds a lemma but overrules none.
                if label not in options.predicates or (
                    count > 1 and by_rule.predicate(label, words, options) != predicate
                ):
                    exceptions[text].append(tuple(split_surface(predicate) or ()))
        return cls(
            frames, by_rule.attested, {w: list(dict.fromkeys(e)) for w, e in exceptions.items()}
        )

    def to_data(self) -> dict[str, Any]:
        by_frame = defaultdict(list)
        for predicate, frame in self.frames.items():
            by_frame[frame].append(predicate)
        return {"frames": by_frame, "attested": self.attested, "exceptions": self.exceptions}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Lexicon:
        frames = {name: frame for frame, names in data["frames"].items() for name in names}
        return cls(frames, data["attested"], data["exceptions"])

    def surface_labels(self) -> set[str]:
        return {delexicalize(name) for entries in self._by_lemma.values() for _, name in entries}

    def options(self, words: Sequence[str]) -> list[Options]:
        """For each normalised word, the predicates that may start there."""
        lower = [word.lower()[:_MAX_KEY_LENGTH] for word in words]
        found = [self._look_up(_key(word)) for word in lower]
        for start, text in enumerate(lower):
            for last in range(start + 1, min(start + _MAX_WORDS, len(words))):
                if not (_key(text) in self._beginnings or "-" in lower[last - 1 : last + 1]):
                    break
                text += lower[last]
                if lower[last] != "-" and (longer := self._look_up(_key(text)).predicates):
                    self._add_phrase(found, start, last, longer)
        return found

    @staticmethod
    def _add_phrase(found: list[Options], start: int, last: int, phrase: dict[str, str]) -> None:
        new = {label: p for label, p in phrase.items() if found[start].predicates.get(label) != p}
        if not new:
            return
        first = found[start]
        features = tuple(hash_feature(f"first {label}") for label in new)
        found[start] = Options({**first.predicates, **new}, first.features + features)
        for place in range(start + 1, last + 1):
            feature = hash_feature("last" if place == last else "inside")
            found[place] = Options(found[place].predicates, (*found[place].features, feature))

    def predicate(
        self, label: str, words: Sequence[str], options: Options, is_base: bool = False
    ) -> str:
        """The predicate of a node that covers `words`, the first of which has `options`.

        `is_base` says that the word is not inflected, as "found" is not in "will found".
        """
        if not label.startswith("_*"):
            return label
        if is_unknown(label):
            return lexicalize(label, join_words(words))
        if is_base and (own := lexicalize(label, words[0])) in self.frames:
            return own
        covered = self._look_up(_key("".join(words).lower()[:_MAX_KEY_LENGTH]))
        known = covered.predicates.get(label) or options.predicates.get(label)
        return known or lexicalize(label, words[0])

    def prefixes_before(self, predicate: str, word: str) -> list[str]:
        """The predicates of the word's prefix, if `predicate` is only that of the rest."""
        key = _key(word.lower()[:_MAX_KEY_LENGTH])
        if not key.startswith(self._prefix_keys) or predicate in self._predicates(key):
            return []
        return next((names for names, stems in self._prefixed(key) if predicate in stems), [])

    def _prefixed(self, key: str) -> Iterator[tuple[list[str], list[str]]]:
        for prefix, names in self._prefixes.items():
            is_prefixed = key.startswith(prefix) and len(key) >= len(prefix) + _MIN_STEM_LENGTH
            if is_prefixed and (stems := list(self._predicates(key.removeprefix(prefix)))):
                yield names, stems

    def _analyse(self, key: str) -> Options:
        predicates = list(self._predicates(key))
        for names, stems in self._prefixed(key):
            predicates += names + stems
        by_label: dict[str, str] = {}
        features = set()
        for predicate in predicates:
            label = delexicalize(predicate)
            if by_label.setdefault(label, predicate) == predicate:
                pos = label.split("_")[2]
                atoms = self.frames.get(predicate, "").split()
                features.update([label, pos, *(f"{pos} {atom}" for atom in atoms)])
        return Options(by_label, tuple(map(hash_feature, sorted(features) or ["unknown"])))

    def _predicates(self, key: str) -> Iterator[str]:
        learnt = [(_key(lemma), pos) for lemma, pos in self._exceptions.get(key, ())]
        for lemma, wanted in (*learnt, *possible_lemmas(key)):
            for pos, predicate in self._by_lemma.get(lemma, ()):
                if not wanted or pos in wanted:
                    yield predicate
