"""The transitions, the beam, the chart and expected F1, against enumeration."""

import math
import random
from functools import cache

import numpy as np
import pytest
import torch
from pytest import approx
from toy_ccg import TINY, TRANSITIVE, leaf, make_derivation, tree

from spacy_genparse.ccg import Derivation
from spacy_genparse.ccg.beam import Hypothesis, Lattice, beam_search
from spacy_genparse.ccg.chart import chart_parse
from spacy_genparse.ccg.expected_f1 import risk
from spacy_genparse.ccg.grammar import SHIFT, Grammar
from spacy_genparse.ccg.lstm_model import LSTMModel, LSTMSettings
from spacy_genparse.ccg.model import GoldDerivation
from spacy_genparse.ccg.search import Search, parse

TREES = [make_derivation(random.Random(seed)) for seed in range(100)]
GOLD = [GoldDerivation(t.words, t.to_auto()) for t in TREES]


def random_model(seed):
    torch.manual_seed(seed)
    model = LSTMModel.for_data(GOLD, LSTMSettings(**TINY), 0).eval()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    return model


def enumerate_steps(grammar, shifts):
    """Every spanning derivation over the words' categories, by the grammar's own table."""
    rules = grammar.table.tolist()

    @cache
    def over(start, end):
        found = [((SHIFT, c),) for c in shifts[start] if c] if end == start + 1 else []
        for split in range(start + 1, end):
            for left in over(start, split):
                for right in over(split, end):
                    pair = [left[-1][1], right[-1][1]]
                    found += [(*left, *right, (r[2], r[3])) for r in rules if r[:2] == pair]
        newest = found
        for _ in range(grammar.max_unaries):
            newest = [(*s, (r[2], r[3])) for s in newest for r in rules if r[:2] == [0, s[-1][1]]]
            found = found + newest
        return found

    return [list(steps) for steps in over(0, len(shifts))]


def random_shifts(grammar, rng, length):
    common = [grammar.category_ids[c] for c in ("N", "N/N", "NP/N", TRANSITIVE, r"S[dcl]\NP", ".")]
    return np.array([rng.sample(common, 2) for _ in range(length)])


def test_the_oracle_rebuilds_every_derivation():
    irregular = tree(("S[dcl]", "a N", ("NP", ", ,", "b PP")))
    grammar = Grammar.fit([*TREES, irregular])
    for derivation in *TREES, irregular:
        tags = [grammar.tags.index(n.tag) if n.tag != "XX" else 0 for n in derivation.leaves]
        built = grammar.build(grammar.oracle(derivation), derivation.words, tags)
        assert [(n.category, n.head) for n in built.nodes()] == [
            (n.category, n.head) for n in derivation.nodes()
        ]
    assert grammar.oracle(tree(("N", "a NP/N", "b N"))) is None


def test_a_ccgbank_model_gives_its_leaves_their_co_indexation():
    def indexed(word, form):
        return Derivation("N/N", word=word, indexed_category=form)

    grammar = Grammar.fit([indexed("a", "N_7/N_7"), indexed("b", "N_9/N_9"), indexed("c", "N/N_4")])
    steps = grammar.oracle(leaf("x", "N/N"))
    assert [grammar.build(steps, [w], [0]).indexed_category for w in "xC"] == ["N_1/N_1", "N/N_1"]


@pytest.mark.parametrize("seed", range(4))
@torch.no_grad()
def test_an_endless_beam_finds_every_derivation_with_its_own_score(seed):
    model, rng = random_model(seed), random.Random(seed)
    grammar, lengths = model.grammar, [3, 1, 4, 2]
    encoding = model.encode([rng.choices(["owl", "the", "zorb"], k=n) for n in lengths], None)
    shifts = np.array([random_shifts(grammar, rng, 4) for _ in lengths])
    roots = np.arange(len(grammar.categories)) > 0
    lattice = Lattice(np.arange(4), encoding.lengths, shifts, roots)
    everything, best = (
        beam_search(grammar, model.scorer(encoding), lattice, width=10**5, margin=math.inf, keep=k)
        for k in (10**5, 2)
    )
    assert sum(map(len, everything)) > 5
    for row, (found, length) in enumerate(zip(everything, lengths, strict=True)):
        sequences = [steps for _, steps in found]
        assert sorted(sequences) == sorted(enumerate_steps(grammar, shifts[row, :length].tolist()))
        assert [steps for _, steps in best[row]] == sequences[:2]
        if found:
            forced = model.score_sequences(encoding, [row] * len(found), sequences)
            assert [score for score, _ in found] == approx(forced.tolist(), abs=1e-3)
            assert forced.exp().sum() <= 1


@pytest.mark.parametrize("seed", range(30))
def test_the_chart_spans_a_sentence_just_if_a_derivation_does(seed):
    grammar, rng = Grammar.fit(TREES), random.Random(seed)
    shifts = random_shifts(grammar, rng, rng.randint(1, 4))
    roots = np.array([rng.random() < 0.5 for _ in grammar.categories])
    steps, spans = chart_parse(grammar, shifts, np.zeros(shifts.shape), roots, 30)
    every = [s for s in enumerate_steps(grammar, shifts.tolist()) if roots[s[-1][1]]]
    assert spans == bool(every)
    assert steps in every or not spans
    assert len(grammar.build(steps, "abcd", [0] * 4).leaves) == len(shifts)


@pytest.mark.parametrize("seed", range(3))
def test_any_weights_cover_every_word(seed):
    sentences = [t.words for t in TREES[:8]]
    found = parse(random_model(seed), Search(1, 1.0), sentences, None)
    assert [best.words for [best] in found] == sentences
    assert all(-math.inf < best.score < 0 for [best] in found)


def test_the_gradient_of_expected_f1_equals_finite_differences():
    model, gold = random_model(0).double(), [item for item in GOLD if len(item) == 4][:2]
    words, grammar = [item.words for item in gold], model.grammar
    # Each sentence's beam holds its own derivation, and others of its length.
    sequences = {tuple(grammar.oracle(t)) for t in TREES if len(t.leaves) == 4}
    beams = [[Hypothesis(0.0, list(steps)) for steps in sorted(sequences)]] * len(gold)

    def loss():
        return risk(model, model.encode(words, None), gold, beams)

    loss().backward()
    checked = 0
    for parameter in model.parameters():
        if parameter.grad is not None:
            direction = torch.randn_like(parameter)
            values = []
            for change in 1e-6, -2e-6:
                parameter.data += change * direction
                values.append(loss().item())
            parameter.data += 1e-6 * direction
            slope = (parameter.grad * direction).sum().item()
            assert slope == approx((values[0] - values[1]) / 2e-6, rel=1e-3, abs=1e-7)
            checked += abs(slope) > 1e-5
    assert checked > 20
