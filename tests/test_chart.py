"""Both charts against enumeration."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
import torch
from enumeration import (
    after_generating,
    derivations,
    log_total,
    random_transitions,
    ready_to_shift,
    sentence_of,
)
from pytest import approx

from spacy_genparse.dependency import chart
from spacy_genparse.dependency.arc_hybrid import from_positions
from spacy_genparse.dependency.chart import batched
from spacy_genparse.dependency.chart.derivations import ranked_trees, sample_tree
from spacy_genparse.dependency.chart.scores import Transitions
from spacy_genparse.dependency.pseudo_projective import crossing_arcs
from spacy_genparse.dependency.trees import find_fault

LENGTHS = [4, 1, 6, 2, 5, 3]


def torch_best_trees(scores, lengths):
    splits = batched.best_splits(scores, lengths).numpy()
    return [from_positions(chart.trace(s, 0, n + 1)) for s, n in zip(splits, lengths, strict=True)]


def torch_word_log_probs(transitions, lengths):
    return [result.numpy() for result in batched.word_log_probs(transitions)]


def with_arcs(lengths, seed, weight):
    """Tree scores, and each sentence's derivations with their scores."""
    transitions = random_transitions(lengths, seed)
    transitions.word[:, 0, 0] = 0  # all trees share the first word, so their scores leave it out
    generator = torch.Generator().manual_seed(seed + 1000)
    arcs = torch.randn(transitions.left.shape, generator=generator).double()
    scored = [
        [
            (path.tree, weight * path.log_prob + sum(table[d][h] for d, h in path.heads.items()))
            for path in derivations(sentence_of(transitions, index), length)
        ]
        for index, (length, table) in enumerate(zip(lengths, arcs.tolist(), strict=True))
    ]
    return transitions.tree_scores(arcs, weight), scored


def test_the_derivations_give_exactly_the_projective_trees():
    paths = derivations(sentence_of(random_transitions([5], 0)), 5)
    every_tree = (h for h in itertools.product(range(5), repeat=5) if not find_fault(h))
    assert {path.tree for path in paths} == {h for h in every_tree if not crossing_arcs(h)}
    assert (len(paths), len({path.tree for path in paths})) == (169, 143)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("word_log_probs", [chart.word_log_probs, torch_word_log_probs])
def test_prefix_probabilities_and_stack_tops(word_log_probs, seed):
    transitions = random_transitions(LENGTHS, seed)
    log_probs, tops = word_log_probs(transitions, LENGTHS)
    for index, length in enumerate(LENGTHS):
        scores = sentence_of(transitions, index)
        before = 0.0
        for buffer in range(length + 1):
            expected = np.zeros(tops.shape[1])
            for path in ready_to_shift(scores, buffer):
                expected[path.stack[-1]] += math.exp(path.log_prob - before)
            assert expected.sum() == approx(1)
            assert tops[index, :, buffer] == approx(expected)
            before = log_total(path.log_prob for path in after_generating(scores, buffer))
            assert log_probs[index, : buffer + 1].sum() == approx(before)


def test_long_improbable_sentences_do_not_underflow():
    transitions = random_transitions([150], 0)
    transitions = transitions._replace(word=transitions.word * 100 - 2000)
    compiled, _ = chart.word_log_probs(transitions, [150])
    assert compiled == approx(batched.word_log_probs(transitions)[0].numpy())


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("weight", [1.0, 0.5, 0.0])
@pytest.mark.parametrize("best_trees", [chart.best_trees, torch_best_trees])
def test_best_tree(best_trees, weight, seed):
    scores, scored = with_arcs(LENGTHS, seed, weight)
    expected = [list(max(options, key=lambda option: option[1])[0]) for options in scored]
    assert best_trees(scores, LENGTHS) == expected


def test_partition_and_marginals():
    scores, scored = with_arcs(LENGTHS, 0, 0.5)
    totals = [log_total(score for _, score in options) for options in scored]
    assert batched.log_partition(scores, LENGTHS).tolist() == approx(totals)
    expected = np.zeros(scores.arcs.shape)
    for table, options, total in zip(expected, scored, totals, strict=True):
        for tree, score in options:
            for word, head in enumerate(tree):
                table[word + 1, 0 if head == word else head + 1] += math.exp(score - total)
    assert batched.arc_marginals(scores, LENGTHS).numpy() == approx(expected)


def test_gradients_equal_finite_differences():
    def total(*tables):
        transitions = Transitions(*tables)
        partition = batched.log_partition(transitions.tree_scores(), [3, 2])
        return partition, batched.word_log_probs(transitions)[0]

    tables = [table.clone().requires_grad_() for table in random_transitions([3, 2], 0)]
    assert torch.autograd.gradcheck(total, tables, fast_mode=True)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("length", range(1, 7))
def test_ranking_gives_every_tree_once_by_its_best_derivation(length, seed):
    scores, [options] = with_arcs([length], seed, 0.5)
    expected = sorted(dict(sorted(options)).items(), key=lambda option: -option[1])
    ranked = list(ranked_trees(scores))
    assert [tuple(tree) for tree, _ in ranked] == [tree for tree, _ in expected]
    assert [score for _, score in ranked] == approx([score for _, score in expected])


def test_ranking_starts_with_the_best_tree_when_all_tie():
    scores = Transitions(*torch.zeros(5, 1, 7, 7).double()).tree_scores(weight=0.0)
    ranked = [tree for tree, _ in ranked_trees(scores)]
    assert ranked[:1] == chart.best_trees(scores, [5])
    assert len(ranked) == 143


def test_ranking_copes_with_exponentially_many_derivations_of_one_tree():
    # Chains of right arcs between left arcs can be built in many orders.
    heads = [0, *(3 * (i // 3) + offset for i in range(90) for offset in [(0, 3, 0)[i % 3]])]
    arcs = torch.zeros(1, len(heads) + 2, len(heads) + 2).double()
    for word, head in enumerate(heads):
        arcs[0, word + 1, head + 1 if word else 0] = 20
    scores = Transitions(*torch.zeros(5, *arcs.shape).double()).tree_scores(arcs, 0.0)
    trees = [tuple(tree) for tree, _ in itertools.islice(ranked_trees(scores), 20)]
    assert trees[0] == tuple(heads)
    assert len(set(trees)) == 20


def test_sampled_trees_follow_the_posterior():
    scores, [options] = with_arcs([4], 1, 0.3)
    total = log_total(score for _, score in options)
    expected = Counter()
    for tree, score in options:
        expected[tree] += math.exp(score - total)
    random = np.random.default_rng(0)
    counts = Counter(tuple(sample_tree(scores, random)) for _ in range(1000))
    assert set(counts) <= set(expected)
    assert max(abs(counts[tree] / 1000 - p) for tree, p in expected.items()) < 0.04
