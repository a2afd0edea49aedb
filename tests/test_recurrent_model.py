"""The recurrent network against enumeration, and that it learns."""

import math
from collections import Counter

import pytest
import torch
import toy
from enumeration import derivations, ready_to_shift, sentence_of
from pytest import approx

from spacy_genparse.dependency.arc_hybrid import Action, oracle
from spacy_genparse.pipeline.treebanks import Treebank, sentence_doc
from spacy_genparse.tools.evaluation import evaluate

WORDS = ["owl", "the", "zorbs", "sees", "cat"]


@pytest.fixture
def untrained(toy_train):
    """Unlike a trained model, it spreads its probability over every derivation."""
    return toy.train(toy.new_pipeline(), toy_train, steps=0)


@torch.no_grad()
def scores_of(nlp, words):
    generator = nlp.get_pipe("genparser").network.generator
    return sentence_of(generator.transitions(generator.encode([words])))


def test_the_log_probability_sums_every_derivation(untrained):
    scores = scores_of(untrained, WORDS)
    total = sum(math.exp(path.log_prob) for path in derivations(scores, len(WORDS)))
    assert untrained(sentence_doc(untrained.vocab, WORDS))._.log_prob == approx(math.log(total))


def test_stack_measures(untrained):
    scores = scores_of(untrained, WORDS)
    measures = untrained.get_pipe("genparser").measures(sentence_doc(untrained.vocab, WORDS))
    for buffer, row in enumerate(measures):
        paths = ready_to_shift(scores, buffer)
        total = sum(math.exp(path.log_prob) for path in paths)
        tops, depth = Counter(), 0.0
        for path in paths:
            tops[path.stack[-1]] += math.exp(path.log_prob) / total
            depth += (len(path.stack) - 1) * math.exp(path.log_prob) / total
        assert row.stack_entropy == approx(-sum(p * math.log2(p) for p in tops.values()))
        assert row.stack_depth == approx(depth)
    assert measures[-1].stack_entropy > 1


@pytest.mark.parametrize("seed", range(4))
def test_a_prefix_has_the_arcs_of_its_best_derivation(untrained, seed):
    torch.manual_seed(seed)
    model = untrained.get_pipe("genparser")
    actions = model.network.generator.actions
    torch.nn.init.normal_(actions.weight, std=5)
    torch.nn.init.constant_(actions.bias, 1)
    model.network.inventory.relations = [
        r._replace(lifted_from="") for r in model.network.inventory.relations
    ]
    scores = scores_of(untrained, WORDS)
    for length in range(1, len(WORDS) + 1):
        best = max(ready_to_shift(scores, length), key=lambda path: path.log_prob)
        found = {arc.dependent + 1: arc.head + 1 for arc in model.prefix(WORDS[:length]).arcs}
        assert found == best.heads


@pytest.mark.parametrize("heads", [[3, 2, 3, 3, 3], [0, 0, 1, 4, 2], [4, 0, 0, 4, 4]])
@torch.no_grad()
def test_training_scores_a_derivation_as_the_chart_does(untrained, heads):
    scores = scores_of(untrained, WORDS)
    expected = scores.word[0][0]
    for below, top, buffer, action in oracle(heads):
        if action == Action.SHIFT:
            expected += scores.shift[top][buffer] + scores.word[top][buffer]
        else:
            odds = scores.left[top][buffer] - scores.right[below][top]
            sign = 1 if action == Action.LEFT else -1
            direction = -math.log1p(math.exp(-sign * odds)) if below else 0
            expected += scores.reduce[top][buffer] + direction
    generator = untrained.get_pipe("genparser").network.generator
    encoding = generator.encode([WORDS])
    targets = generator.targets(encoding, None)
    found = generator.derivation_log_prob(encoding, targets, [oracle(heads)])
    assert found.item() == approx(expected)


@pytest.mark.parametrize("lookahead", [True, False])
def test_it_learns_trees_tags_and_words(toy_nlp, untrained, toy_dev, lookahead, monkeypatch):
    monkeypatch.setattr(toy_nlp.get_pipe("genparser"), "lookahead", lookahead)
    before, after = (evaluate(nlp, Treebank([toy_dev])) for nlp in (untrained, toy_nlp))
    assert before["dep_las"] < 0.3
    assert after["dep_las"] > 0.95
    assert after["pos_acc"] > 0.95
    assert after["perplexity"] < before["perplexity"] / 4


def test_it_learns_crossing_arcs(toy_nlp):
    doc = toy_nlp("The owl sees the cat of farmers.")
    assert (doc[6].head.text, doc[6].dep_) == ("owl", "nmod")


def test_it_learns_agreement(toy_nlp):
    singular, plural = (
        dict(toy_nlp.get_pipe("genparser").prefix(["The", noun]).next_words())
        for noun in ("owl", "owls")
    )
    assert singular["sees"] > 2 * singular["see"]
    assert plural["see"] > 2 * plural["sees"]


def test_the_marginal_loss_is_the_charts_log_probability(toy_train):
    losses = []
    for weight in 0.0, 2.0:
        nlp = toy.train(toy.new_pipeline(marginal_weight=weight), toy_train, steps=0)
        gold = toy.example(
            nlp, ["The", "owl", "sees"], heads=[1, 2, 2], deps=["det", "nsubj", "ROOT"]
        )
        losses.append(3 * nlp.update([gold], sgd=False)["genparser"])
    assert losses[1] - losses[0] == approx(-2 * nlp("The owl sees")._.log_prob, rel=1e-4)


def test_it_learns_through_the_chart(toy_train, toy_dev):
    nlp = toy.train(toy.new_pipeline(marginal_weight=1.0), toy_train, steps=80)
    scores = evaluate(nlp, Treebank([toy_dev]))
    assert scores["dep_las"] > 0.85
    assert scores["perplexity"] < 15
