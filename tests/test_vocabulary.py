"""The open vocabulary is a distribution over strings."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from pytest import approx

from spacy_genparse.nn import spelling
from spacy_genparse.nn.spelling import SpellingModel
from spacy_genparse.nn.vocabulary import Vocabulary

EXAMPLES = [("ab", 0), ("a", 0), ("b", 0), ("ba", 0), ("bb", 1), ("b", 1)]


def strings(longest):
    for length in range(1, longest + 1):
        yield from map("".join, itertools.product("ab", repeat=length))


@pytest.fixture
def two_letters(monkeypatch):
    """An alphabet of "a", "b" and the word's end, small enough to enumerate."""
    monkeypatch.setattr(spelling, "_ALPHABET", 3)


@pytest.mark.usefixtures("two_letters")
@pytest.mark.parametrize("known", [[], ["a", "bb"]])
def test_the_spellings_of_unknown_words_sum_to_one(known):
    model = SpellingModel.fit(EXAMPLES, 2, known)
    unknown = [word for word in strings(15) if word not in known]
    assert np.exp(model.log_probs(unknown)).sum(axis=0) == approx(1, abs=2e-3)


@pytest.mark.usefixtures("two_letters")
def test_sampled_spellings_follow_their_probabilities():
    model = SpellingModel.fit(EXAMPLES, 2, [])
    random = np.random.default_rng(0)
    counts = Counter(filter(None, (model.sample(0, random) for _ in range(1000))))
    words = list(strings(2))
    frequencies = [counts[word] / counts.total() for word in words]
    assert frequencies == approx(np.exp(model.log_probs(words)[:, 0]), abs=0.04)


def test_any_string_has_a_probability_whatever_is_scored_with_it():
    model = SpellingModel.fit(EXAMPLES, 2, [])
    words = ["ab", "\0", "🦉\U0010ffff", "\ud800", "ab" * 20_000, "b"]
    together = model.log_probs(words)
    assert (-math.inf < together).all()
    assert together == approx(np.vstack([model.log_probs([word]) for word in words]))


def test_casings_belong_to_one_form_each():
    words = ["iPhone", "iPhone", "straße", "Straße", "strasse", "STRASSE", "12", "12", "once"]
    vocabulary = Vocabulary.fit(((w, ("NOUN", "")) for w in words), min_count=2, max_size=10)
    assert set(vocabulary.entries) == {
        *("iphone", "Iphone", "IPHONE", "iPhone"),
        *("straße", "Straße"),
        *("strasse", "Strasse", "STRASSE"),
        "12",
    }
    assert len(set(vocabulary.entries.values())) == len(vocabulary.entries)


def test_the_part_of_speech_is_the_commonest_or_goes_by_spelling():
    tokens = [("run", "VERB")] * 3 + [("Run", "NOUN"), ("1984", "NUM"), ("slowly", "ADV")]
    vocabulary = Vocabulary.fit(((w, (pos, "")) for w, pos in tokens), min_count=2, max_size=10)
    assert list(map(vocabulary.part_of_speech, ["Run", "1998", "lowly"])) == ["VERB", "NUM", "ADV"]
