"""Every graph model learns, and gives valid graphs whatever its weights."""

import logging
import pickle
from functools import cache

import pytest
import spacy
import torch
import toy
import toy_graphs
from pytest import approx
from support import assert_well_formed, graph_of, run_python

from spacy_genparse import TrainingDataError, UsageError
from spacy_genparse.pipeline.graphbanks import Graphbank, gold_example
from spacy_genparse.semantics.graph import SentenceGraph
from spacy_genparse.semantics.structure import Predication, Structure
from spacy_genparse.tools.configs import config_names, read_config
from spacy_genparse.tools.evaluation import evaluate_graphs

TEXTS = ["the owl wanted to hunt the dog farmers.", "Kim", ".", "the the the ! zorb " * 6]
each_model = pytest.mark.parametrize("model", toy_graphs.MODELS)


@pytest.fixture(scope="module")
def trained(toy_bank):
    @cache
    def train(model, framework="dmrs"):
        return toy_graphs.train(toy_graphs.new_pipeline(model), toy_bank, 200, framework)

    return train


@pytest.mark.parametrize(
    ("model", "framework"), [*((model, "dmrs") for model in toy_graphs.MODELS), ("node", "eds")]
)
def test_it_learns(trained, toy_dev_bank, model, framework):
    scores = evaluate_graphs(trained(model, framework), [toy_dev_bank])
    assert min(scores["edm_f"], scores["edm_props_f"]) > 0.9


@each_model
def test_it_learns_crossing_arcs_and_takes_lemmas_from_the_semi(trained, model):
    graph = trained(model)("the herons wanted to stalk the zabik.")._.mrs_graph
    edges = {(edge.source.predicate, edge.role, edge.target.predicate) for edge in graph.edges}
    assert edges == {
        ("_the_q", "RSTR", "_heron_n_1"),
        ("_want_v_1", "ARG1", "_heron_n_1"),
        ("_want_v_1", "ARG2", "_stalk_v_1"),
        ("_stalk_v_1", "ARG1", "_heron_n_1"),
        ("_stalk_v_1", "ARG2", "_zabik/nn_u_unknown"),
        ("_the_q", "RSTR", "_zabik/nn_u_unknown"),
    }
    assert [node.predicate for node in graph.tops + graph.indexes] == ["_want_v_1"] * 2


@each_model
@pytest.mark.parametrize("seed", range(4))
def test_any_weights_give_well_formed_graphs(toy_bank, model, seed):
    nlp = toy_graphs.train(
        toy_graphs.new_pipeline(model), toy_bank, 0, has_semi=seed % 2, seed=seed
    )
    for parameter in nlp.get_pipe("mrs_parser").network.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    for doc in nlp.pipe(TEXTS):
        for sentence in doc.sents:
            assert_well_formed(sentence._.mrs_graph)


@each_model
def test_a_graph_does_not_depend_on_the_batch_or_on_saving(trained, model):
    nlp = trained(model)
    texts = TEXTS[:-1]  # the last repeats itself, so that rounding decides between like nodes
    alone = [graph_of(nlp(text)) for text in texts]
    for copy in (
        toy_graphs.new_pipeline(model).from_bytes(nlp.to_bytes()),
        pickle.loads(pickle.dumps(nlp)),
    ):
        assert [graph_of(doc) for doc in copy.pipe(texts)] == alone


@each_model
def test_the_loss_does_not_depend_on_the_batch(trained, toy_dev_bank, model):
    nlp = pickle.loads(pickle.dumps(trained(model)))
    for parameter in nlp.get_pipe("mrs_parser").network.parameters():
        parameter.data /= 2
    examples = list(Graphbank([toy_dev_bank])(nlp))[:6]

    def total(batch):
        return nlp.update(batch, sgd=False)["mrs_parser"] * sum(map(len, batch))

    assert total(examples) == approx(sum(total([example]) for example in examples), rel=1e-4)


def test_an_eds_graph_has_no_scope(trained):
    graph = trained("node", "eds")("Kim hunted the owl.")._.mrs_graph
    assert (graph.framework, {edge.post for edge in graph.edges}) == ("eds", {None})
    eds = graph.to_eds()
    assert eds[eds[eds.top].edges["ARG1"]].carg == "Kim"
    with pytest.raises(UsageError, match="no scope"):
        graph.to_mrs()


def test_two_parsers_share_a_pipeline(trained, toy_dev_bank, tmp_path):
    nlp = spacy.blank("xx")
    nlp.add_pipe("mrs_parser", source=trained("node"))
    config = {"extension": "eds", "model": {**toy_graphs.TINY, **toy_graphs.MODELS["node"]}}
    second = nlp.add_pipe("mrs_parser", name="second", config=config)
    second.from_bytes(trained("node", "eds").get_pipe("mrs_parser").to_bytes())
    doc = nlp("Kim hunted.")
    assert (doc._.mrs_graph.framework, doc._.eds.framework) == ("dmrs", "eds")


@each_model
def test_a_tok2vec_gets_a_gradient(toy_bank, model):
    nlp = toy_graphs.train(toy_graphs.new_pipeline(model, tok2vec=toy.ENCODER), toy_bank, 0)
    nlp.update([toy.example(nlp, ["a"]), *list(Graphbank([toy_bank])(nlp))[:4]], sgd=False)
    table = next(n for n in nlp.get_pipe("mrs_parser").model.walk() if n.name == "hashembed")
    assert table.get_grad("E").any()
    assert [len(doc._.mrs_graph.tops) for doc in nlp.pipe(["", " ", "a  b"])] == [0, 0, 1]


def test_data_without_graphs_is_an_error_and_long_sentences_are_counted(toy_bank, caplog):
    nlp = toy_graphs.new_pipeline()
    with pytest.raises(TrainingDataError, match="1 without a graph"):
        nlp.initialize(lambda: [toy.example(nlp, ["Owls", "hunt"])])
    long = gold_example(nlp, SentenceGraph("a " * 401, Structure("dmrs", [Predication("a", 0, 1)])))
    with caplog.at_level(logging.WARNING):
        nlp.initialize(lambda: [long, *Graphbank([toy_bank])(nlp)])
    assert "1 of over 400 words" in caplog.text


def test_the_packaged_weights_can_be_tuned_on_labels_that_they_lack(caplog):
    nlp = spacy.blank("en")
    nlp.add_pipe("mrs_parser")
    nodes = [Predication("brand_new", 0, 2), Predication("_go_v_1", 0, 2)]
    examples = [
        gold_example(nlp, SentenceGraph("Go", Structure("dmrs", nodes[:n]))) for n in (1, 2)
    ]
    assert nlp.update(examples[:1])["mrs_parser"] == 0
    assert nlp.update(examples)["mrs_parser"] > 0
    assert caplog.text.count("leaves out labels that it lacks") == 1
    with pytest.raises(TrainingDataError, match="cannot be tuned on EDS"):
        nlp.update([gold_example(nlp, SentenceGraph("Go", Structure("eds", nodes)))])


def test_an_architecture_of_another_component_is_refused():
    with pytest.raises(UsageError, match="architectures for genparser"):
        spacy.blank("en").add_pipe("genparser", config={"model": toy_graphs.MODELS["node"]})


@pytest.mark.parametrize("name", [name for name in config_names() if name.startswith("mrs")])
def test_spacy_train_with_each_config(toy_bank, toy_dev_bank, tmp_path, name):
    (tmp_path / "config.cfg").write_text(read_config(name))
    settings = {
        "paths.train": toy_bank,
        "paths.dev": toy_dev_bank,
        "training.batcher.size": 100,
        "training.optimizer.learn_rate.initial_rate": 0.02,
        "training.optimizer.learn_rate.warmup_steps": 10,
        "training.optimizer.learn_rate.total_steps": 100,
        **{f"components.mrs_parser.model.{key}": value for key, value in toy_graphs.TINY.items()},
    }
    overrides = [f"--{key}={value}" for key, value in settings.items()]
    run_python("-m", "spacy", "train", "config.cfg", "--output", "out", *overrides, cwd=tmp_path)
    nlp = spacy.load(tmp_path / "out" / "model-best")
    assert nlp.get_pipe("mrs_parser").framework == ("eds" if name == "mrs_eds" else "dmrs")
    assert evaluate_graphs(nlp, [toy_dev_bank])["edm_f"] == approx(nlp.meta["performance"]["edm_f"])
    assert nlp.meta["performance"]["edm_f"] > 0.6
