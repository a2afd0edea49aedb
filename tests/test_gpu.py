"""The GPU against the CPU. These skip where there is none."""

import numpy as np
import pytest
import spacy
import torch
import toy
import toy_ccg
import toy_graphs
from pytest import approx
from support import surprisals, tree_of

from spacy_genparse.pipeline.treebanks import Treebank
from spacy_genparse.tools.evaluation import evaluate, evaluate_derivations, evaluate_graphs

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")

TEXTS = ["Everybody wants to meet John.", "Go.", "The zorbs, which she saw, left the old city."]


@pytest.fixture(scope="module")
def on_gpu():
    nlp = spacy.blank("en")
    assert nlp.add_pipe("genparser").network.device.type == "cuda"
    return nlp


@pytest.mark.parametrize("n_process", [1, 2])
def test_parses_equal_those_of_the_cpu(on_gpu, nlp, n_process):
    for doc, expected in zip(on_gpu.pipe(TEXTS, n_process=n_process), nlp.pipe(TEXTS), strict=True):
        assert tree_of(doc) == tree_of(expected)
        assert surprisals(doc) == approx(surprisals(expected), abs=0.02)


def test_the_methods_equal_those_of_the_cpu(on_gpu, parser):
    def numbers(model):
        doc = on_gpu(TEXTS[0])
        return [
            *np.ravel(model.head_probs(doc)),
            *(tree.log_prob for tree in model.n_best(doc, 3)),
            *(row.next_word_entropy for row in model.measures(doc)),
            model.prefix(doc).log_prob,
            len(model.prefix(doc).arcs),
            len(model.sample(2, seed=0)),
        ]

    assert numbers(on_gpu.get_pipe("genparser")) == approx(numbers(parser), abs=0.02)


def test_it_learns_and_opens_on_the_cpu(toy_train, toy_dev):
    nlp = toy.new_pipeline(marginal_weight=0.5)
    nlp.get_pipe("genparser").device = "cuda"
    saved = toy.train(nlp, toy_train, steps=150).to_bytes()
    assert evaluate(toy.new_pipeline().from_bytes(saved), Treebank([toy_dev]))["dep_las"] > 0.85


@pytest.mark.parametrize("model", toy_graphs.MODELS)
def test_a_graph_model_learns_and_parses_as_on_the_cpu(toy_bank, toy_dev_bank, model):
    nlp = toy_graphs.new_pipeline(model)
    nlp.get_pipe("mrs_parser").device = "cuda"
    toy_graphs.train(nlp, toy_bank, steps=200)
    on_cpu = toy_graphs.new_pipeline(model).from_bytes(nlp.to_bytes())
    first, second = (evaluate_graphs(each, [toy_dev_bank])["edm_f"] for each in (nlp, on_cpu))
    assert 0.9 < first == approx(second, abs=0.01)


def test_the_ccg_model_learns_and_parses_as_on_the_cpu(tmp_path):
    bank = toy_ccg.write_bank(tmp_path / "bank.auto", 300, seed=0)
    nlp = toy_ccg.train(toy_ccg.new_pipeline(device="cuda"), bank, 150)
    on_cpu = toy_ccg.new_pipeline().from_bytes(nlp.to_bytes())
    first, second = (evaluate_derivations(each, [bank])["ccg_lf"] for each in (nlp, on_cpu))
    assert 0.9 < first == approx(second, abs=0.01)
