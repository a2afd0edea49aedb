"""An open vocabulary: how any string is generated, in steps that are cheap to score.

    class ─┬─ the end of the sentence
           ├─ a kind of unknown word ── its spelling
           └─ a class of known forms ── a lower-case form ── its casing

A class holds forms with the same commonest part of speech, so summing classes gives the
probability of a part of speech. An unknown word may come from any kind, and its
probability is the sum over them.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ..markers import Marker
from .spelling import SpellingModel

TagPair = tuple[str, str]  # universal and fine-grained part of speech; "" where there is none

END_CLASS = 0
CASINGS = 4  # lower, Title, UPPER, and the commonest other one in training
_CLASS_SIZE = 160
_FORMS_WITH_OWN_CLASS = 48
_MIN_FORMS_FOR_FINE_TAG = 40
_MAX_FINE_TAGS = 40


@dataclass(eq=False)
class Vocabulary:
    """Classes are numbered: the end, then the `kinds`, then the classes of `forms`."""

    forms: list[str]  # grouped by class
    class_sizes: list[int]
    class_tags: list[str]
    kinds: list[TagPair]
    kind_counts: list[int]
    mixed_casings: dict[str, str]
    spelling: SpellingModel = field(init=False)

    @classmethod
    def fit(
        cls, tokens: Iterable[tuple[str, TagPair]], *, min_count: int, max_size: int
    ) -> Vocabulary:
        """Learn from normalised words and their tags."""
        tagged = Counter(tokens)
        tags: dict[str, Counter[TagPair]] = defaultdict(Counter)
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        for (word, tag), count in sorted(tagged.items()):
            tags[word.lower()][tag] += count
            spellings[word.lower()][word] += count
        ranked = sorted(tags, key=lambda form: -tags[form].total())
        known = [form for form in ranked[:max_size] if tags[form].total() >= min_count]
        usual_tag = {form: _commonest(tags[form]) for form in ranked}

        classes = [([form], usual_tag[form]) for form in known[:_FORMS_WITH_OWN_CLASS]]
        for tag, forms in _group_by_tag(known[_FORMS_WITH_OWN_CLASS:], usual_tag).items():
            classes += [
                (forms[i : i + _CLASS_SIZE], tag) for i in range(0, len(forms), _CLASS_SIZE)
            ]
        kinds = _group_by_tag(ranked[len(known) :] or ranked, usual_tag)
        mixed = {
            form: others
            for form in known
            if (others := Counter(_without(spellings[form], _regular_casings(form))))
        }
        vocabulary = cls(
            forms=[form for forms, _ in classes for form in forms],
            class_sizes=[len(forms) for forms, _ in classes],
            class_tags=[tag[0] for _, tag in classes],
            kinds=list(kinds),
            kind_counts=[len(forms) for forms in kinds.values()],
            mixed_casings={form: _commonest(others) for form, others in mixed.items()},
        )
        # Each word counts once, since unknown words resemble rare words and not common ones.
        examples = {(word, vocabulary.kind_of(tag)) for word, tag in tagged}
        vocabulary.spelling = SpellingModel.fit(
            sorted((word, kind) for word, kind in examples if kind is not None),
            len(kinds),
            vocabulary.entries,
        )
        return vocabulary

    def to_data(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        names = [name for name in self.__dataclass_fields__ if name != "spelling"]
        return {name: getattr(self, name) for name in names}, self.spelling.arrays

    @classmethod
    def from_data(cls, data: dict[str, Any], arrays: dict[str, np.ndarray]) -> Vocabulary:
        vocabulary = cls(**{**data, "kinds": [tuple(kind) for kind in data["kinds"]]})
        vocabulary.spelling = SpellingModel(**arrays)
        return vocabulary

    @cached_property
    def form_index(self) -> dict[str, int]:
        return {form: index for index, form in enumerate(self.forms)}

    @cached_property
    def entries(self) -> dict[str, tuple[int, int]]:
        """The form and casing of every known word."""
        entries: dict[str, tuple[int, int]] = {}
        for index, form in enumerate(self.forms):
            words = (*_regular_casings(form), self.mixed_casings.get(form, form))
            for casing, word in enumerate(words):
                # "ß".upper() is "SS", which belongs to another form.
                if word.lower() == form:
                    entries.setdefault(word, (index, casing))
        return entries

    @cached_property
    def outcomes(self) -> list[str | Marker]:
        """The two markers, and then each form's casings, with "" for those that it lacks."""
        words = [""] * (len(self.forms) * CASINGS)
        for word, (form, casing) in self.entries.items():
            words[form * CASINGS + casing] = word
        return [Marker.END_OF_SENTENCE, Marker.UNKNOWN_WORD, *words]

    @property
    def unknown_classes(self) -> slice:
        return slice(1, 1 + len(self.kinds))

    @cached_property
    def form_classes(self) -> np.ndarray:
        """The class of each form."""
        classes = self.unknown_classes.stop + np.arange(len(self.class_sizes))
        return np.repeat(classes, self.class_sizes)

    @cached_property
    def tags_by_class(self) -> list[str | None]:
        """The universal part of speech of each class; None for the end of the sentence."""
        return [None, *(tag for tag, _ in self.kinds), *self.class_tags]

    @cached_property
    def _kind_index(self) -> dict[TagPair, int]:
        return {tag: kind for kind, tag in enumerate(self.kinds)}

    def kind_of(self, tag: TagPair) -> int | None:
        return self._kind_index.get(tag, self._kind_index.get((tag[0], "")))

    def likeliest_kinds(self, words: Sequence[str]) -> np.ndarray:
        """The kind of each unknown word, judged by its spelling alone."""
        scores = self.spelling.log_probs(words) + np.log(self.kind_counts)
        return np.asarray(scores.argmax(axis=1))

    def part_of_speech(self, word: str) -> str | None:
        """A fixed map from normalised words to universal parts of speech."""
        if word in self.entries:
            return self.tags_by_class[self.form_classes[self.entries[word][0]]]
        return self.kinds[self.likeliest_kinds([word])[0]][0]

    def spell_unknown(self, kind: int, random: np.random.Generator) -> str:
        while True:
            word = self.spelling.sample(kind, random)
            if word and word == word.strip() and word not in self.entries:
                return word


def _regular_casings(form: str) -> tuple[str, str, str]:
    return form, form.capitalize(), form.upper()


def _without(counts: Counter[str], keys: Sequence[str]) -> dict[str, int]:
    return {key: count for key, count in counts.items() if key not in keys}


def _commonest(counts: Counter[Any]) -> Any:
    return counts.most_common(1)[0][0]


def _group_by_tag(forms: Sequence[str], tags: dict[str, TagPair]) -> dict[TagPair, list[str]]:
    """Fine-grained tags with few forms fall together under their universal tag."""
    sizes = Counter(tags[form] for form in forms).most_common(_MAX_FINE_TAGS)
    large = {tag for tag, size in sizes if size >= _MIN_FORMS_FOR_FINE_TAG}
    groups = defaultdict(list)
    for form in forms:
        groups[tags[form] if tags[form] in large else (tags[form][0], "")].append(form)
    return dict(sorted(groups.items()))
