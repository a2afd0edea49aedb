"""Gold data, the training loop and the stock config."""

import gzip
import logging
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import spacy
import torch
import toy
from pytest import approx
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from support import assert_same_analysis, conllu_text, each_component, run_python, surprisals
from thinc.api import Adam

from spacy_genparse import FileError, TrainingDataError, UsageError, WeightsError
from spacy_genparse.pipeline.dependency_gold import gold_trees
from spacy_genparse.pipeline.treebanks import Treebank
from spacy_genparse.tools.evaluation import evaluate

CONFIG = Path(__file__).parent.parent / "configs" / "genparser.cfg"
TEXT = "The owl sees the cat."
LISTENER = {"@architectures": "spacy.Tok2VecListener.v1", "width": 16, "upstream": "*"}


def test_spacy_train_with_the_stock_config(toy_train, toy_dev, tmp_path):
    (tmp_path / "train.conllu.gz").write_bytes(gzip.compress(toy_train.read_bytes()))
    references = [e.reference for e in toy.examples_of(spacy.blank("xx"), toy_dev)]
    DocBin(docs=[Doc.from_docs(references)]).to_disk(tmp_path / "dev.spacy")
    settings = {
        "paths.train": "train.conllu.gz",
        "paths.dev": "dev.spacy",
        "nlp.lang": "xx",
        "training.batcher.size": 150,
        "training.optimizer.learn_rate.initial_rate": 0.02,
        "training.optimizer.learn_rate.total_steps": 200,
        **{f"components.genparser.model.{name}": value for name, value in toy.TINY.items()},
    }
    overrides = [f"--{name}={value}" for name, value in settings.items()]
    log = run_python("-m", "spacy", "train", CONFIG, "--output", "out", *overrides, cwd=tmp_path)
    assert re.search(r"DEP_UAS +DEP_LAS +POS_ACC +PERPLEXITY", log)
    _, _, _, _, las, _, perplexity, _ = map(
        float, re.findall(r"(?m)^ +\d+ +\d+ .*", log)[-1].split()
    )
    scores = evaluate(spacy.load(tmp_path / "out" / "model-best"), Treebank([toy_dev]))
    assert scores["dep_las"] > 0.85
    assert (las, perplexity) == approx((100 * scores["dep_las"], scores["perplexity"]), abs=0.01)


@each_component
def test_the_config_has_the_default_settings(name):
    nlp = spacy.blank("en")
    nlp.add_pipe(name)
    assert spacy.util.load_config(CONFIG.with_stem(name))["components"] == nlp.config["components"]


@each_component
def test_other_languages_are_told_how_to_train(name):
    nlp = spacy.blank("de")
    nlp.add_pipe(name)
    with pytest.raises(WeightsError, match=r"for English.*spacy train.*--nlp.lang de"):
        nlp("Eulen jagen.")


@pytest.mark.parametrize(
    "setting",
    [{"max_length": 401}, {"batch_words": 0}, {"device": "gpu"}, {"model": {"width": 0}}],
    ids=str,
)
def test_impossible_settings_are_refused(setting):
    with pytest.raises(UsageError, match="must be"):
        spacy.blank("en").add_pipe("genparser", config=setting)


def test_a_bare_initialize_keeps_the_packaged_weights(each_nlp):
    other = spacy.blank("en")
    other.add_pipe(*each_nlp.pipe_names)
    other.initialize()
    assert_same_analysis(other(TEXT), each_nlp(TEXT))


def test_the_packaged_weights_can_be_tuned(nlp):
    tuned = spacy.blank("en")
    tuned.add_pipe("genparser")
    gold = toy.example(tuned, ["Zorbs", "glim"], heads=[0, 0], deps=["ROOT", "expl"])
    optimizer = tuned.resume_training()
    for _ in range(15):
        tuned.update([gold], sgd=optimizer)
    assert [token.dep_ for token in tuned("Zorbs glim")] == ["ROOT", "expl"]
    assert [token.dep_ for token in nlp("Zorbs glim")] != ["ROOT", "expl"]


def test_data_without_trees_is_an_error_and_not_a_model(tmp_path):
    nlp = toy.new_pipeline("en")
    with pytest.raises(TrainingDataError, match=r"no usable gold data.*1 without a complete tree"):
        nlp.initialize(lambda: [toy.example(nlp, ["Owls", "hunt"], pos=["NOUN", "VERB"])])
    (tmp_path / "empty.conllu").write_text("# nothing yet\n")
    with pytest.raises(TrainingDataError, match=r"empty\.conllu: no usable sentences"):
        toy.examples_of(nlp, tmp_path / "empty.conllu")


def test_one_sentence_without_tags_is_enough():
    nlp = toy.new_pipeline()
    gold = toy.example(nlp, ["a", "b"], heads=[1, 1], deps=["x", "ROOT"])
    optimizer = nlp.initialize(lambda: [gold])
    for _ in range(20):
        nlp.update([gold], sgd=optimizer)
    assert [(token.dep_, token.pos_) for token in nlp("a b")] == [("x", ""), ("ROOT", "")]
    assert sum(dict(nlp.get_pipe("genparser").prefix(["a"]).next_words()).values()) == approx(1)


def test_sentences_beyond_the_model_are_counted(caplog):
    nlp = toy.new_pipeline()
    examples = [
        toy.example(nlp, ["a", "b"], heads=[1, 1], deps=["x", "ROOT"]),
        toy.example(nlp, ["a"] * 401, heads=[0] * 401, deps=["ROOT"] + ["x"] * 400),
    ]
    with caplog.at_level(logging.WARNING):
        nlp.initialize(lambda: examples)
    assert "left out: 1 of over 400 words" in caplog.text


def test_a_malformed_sentence_stops_the_reader_or_is_counted(tmp_path, caplog):
    path = tmp_path / "three.conllu"
    path.write_text(conllu_text("1 a 0 root\n\n1 b 5 root\n\n1 c 0 root"))
    nlp = spacy.blank("xx")
    with pytest.raises(FileError, match=r"three.conllu:3: the head is outside"):
        list(Treebank([path])(nlp))
    with caplog.at_level(logging.WARNING):
        examples = list(Treebank([tmp_path], skip_invalid=True)(nlp))
    assert [example.reference[0].text for example in examples] == ["a", "c"]
    assert re.search(r"(?s)three.conllu:3.*skipped: 1", caplog.text)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("bad.spacy", "not a DocBin"), ("missing.spacy", "cannot be read"), ("folder", "has no")],
)
def test_unreadable_treebanks_are_named(tmp_path, name, cause):
    (tmp_path / "bad.spacy").write_text("text")
    (tmp_path / "folder").mkdir()
    with pytest.raises(FileError, match=f"{name}: .*{cause}"):
        toy.examples_of(spacy.blank("xx"), tmp_path / name)


def test_gold_trees_are_carried_over_to_the_tokenizers_tokens():
    nlp = spacy.blank("en")
    words, deps = ["E-mail", "me", "Go"], ["ROOT", "obj", "ROOT"]
    example = Example(
        nlp.make_doc("E-mail  me Go"), Doc(nlp.vocab, words, heads=[0, 0, 2], deps=deps)
    )
    assert [(s.token_indices, t.heads, t.labels) for s, t in gold_trees(example, Counter())] == [
        ([0, 1, 2, 4], [2, 2, 2, 2], ["dep", "punct", "ROOT", "obj"]),
        ([5], [0], ["ROOT"]),
    ]


def test_scores_count_punctuation_and_drop_subtypes(toy_nlp, tmp_path):
    (tmp_path / "gold.conllu").write_text(
        conllu_text("1 The 2 det:x\n2 owl 3 obj\n3 sees 0 root\n4 . 2 punct")
    )
    scores = evaluate(toy_nlp, Treebank([tmp_path]))
    assert (scores["dep_uas"], scores["dep_las"]) == approx((3 / 4, 2 / 4))
    assert scores["perplexity"] == approx(np.exp(-toy_nlp("The owl sees .")._.log_prob / 5))


def test_averaged_weights_are_used_only_when_asked(toy_train):
    nlp = toy.train(toy.new_pipeline(), toy_train, steps=0)
    optimizer = Adam(0.01, use_averages=True)
    for _ in range(5):
        nlp.update(toy.examples_of(nlp, toy_train)[:8], sgd=optimizer)
    latest = nlp(TEXT)._.log_prob
    with nlp.use_params(optimizer.averages):
        assert nlp(TEXT)._.log_prob != approx(latest)
        for parameter in nlp.get_pipe("genparser").network.parameters():
            parameter.data = parameter.data.clone()  # as cuDNN moves them
    assert nlp(TEXT)._.log_prob == latest


def test_dropout_acts_in_training_alone(toy_train):
    nlp = toy.train(toy.new_pipeline(), toy_train, steps=0)
    examples = toy.examples_of(nlp, toy_train)[:8]

    def loss(drop):
        return nlp.update(examples, drop=drop, sgd=False)["genparser"]

    assert loss(0.0) == loss(0.0)
    assert loss(0.5) != loss(0.5)
    assert nlp(TEXT)._.log_prob == nlp(TEXT)._.log_prob


def test_a_nan_gradient_leaves_the_weights_alone(toy_train):
    nlp = toy.train(toy.new_pipeline(), toy_train, steps=0)
    parser, before = nlp.get_pipe("genparser"), nlp(TEXT)._.log_prob
    nlp.update(toy.examples_of(nlp, toy_train)[:8], sgd=False)
    parser.network.generator.root.grad.fill_(torch.nan)
    parser.finish_update(Adam(0.01))
    assert nlp(TEXT)._.log_prob == before


@pytest.mark.parametrize("is_shared", [False, True], ids=["own", "listener"])
def test_a_tok2vec_learns_and_never_reaches_the_generative_model(toy_train, tmp_path, is_shared):
    nlp = toy.new_pipeline(tok2vec=LISTENER if is_shared else toy.ENCODER)
    parser = nlp.get_pipe("genparser")
    owner = (
        nlp.add_pipe("tok2vec", first=True, config={"model": toy.ENCODER}) if is_shared else parser
    )
    toy.train(nlp, toy_train, steps=0)
    table = next(node for node in owner.model.walk() if node.name == "hashembed")
    initial = table.get_param("E").copy()
    without_gold = [toy.example(nlp, ["a", "b"]), toy.example(nlp, [])]
    for _ in range(3):
        nlp.update([*without_gold, *toy.examples_of(nlp, toy_train)[:8]], sgd=Adam(0.01))
    assert (table.get_param("E") != initial).any()

    nlp.to_disk(tmp_path)
    doc = nlp(TEXT)
    assert_same_analysis(spacy.load(tmp_path)(TEXT), doc)
    assert [len(parsed) for parsed in nlp.pipe(["", " ", "a  b"])] == [0, 1, 3]
    assert parser.n_best(doc, 1)[0].heads == [token.head.i for token in doc]
    probs = parser.head_probs(doc)
    if is_shared:
        with pytest.raises(UsageError, match="has not run on this Doc"):
            parser.head_probs(nlp.make_doc(TEXT))
    table.set_param("E", -initial)
    assert surprisals(nlp(TEXT)) == surprisals(doc)
    assert parser.head_probs(nlp(TEXT)) != approx(probs)


def test_tuning_without_gold_data_is_an_error(toy_nlp):
    nlp = toy.new_pipeline().from_bytes(toy_nlp.to_bytes())
    examples = [toy.example(nlp, ["a", "b"])]
    for _ in range(19):
        nlp.update(examples)
    with pytest.raises(TrainingDataError, match="20 without a complete tree"):
        nlp.update(examples)


def test_the_fragments_around_a_headless_word_are_left_out():
    words = "The owl sees cats . Stop .".split()
    heads = [1, None, 2, 2, 2, 5, 5]
    deps = ["x", None, "ROOT", "x", "x", "ROOT", "x"]
    gold = toy.example(spacy.blank("xx"), words, heads=heads, deps=deps)
    assert [tree.words for _, tree in gold_trees(gold, Counter())] == [["Stop", "."]]


def test_a_tokenizer_that_cannot_find_the_words_is_not_learnt_from(tmp_path):
    sentence = conllu_text("1 我们 2 nsubj SpaceAfter=No\n2 喜欢 0 root SpaceAfter=No\n3 猫 2 obj")
    (tmp_path / "zh.conllu").write_text(sentence * 2, encoding="utf-8")
    examples = Treebank([tmp_path], tokens="mixed")(spacy.blank("xx"))
    assert [len(example.predicted) for example in examples] == [3, 3]


@pytest.mark.parametrize("tokens", ["gold", "tokenizer"])
def test_other_components_get_lemmas_and_features(tmp_path, tokens):
    (tmp_path / "a.conllu").write_text("1\tOwls\towl\tNOUN\t_\tNumber=Plur\t0\troot\t_\t_\n")
    [example] = Treebank([tmp_path], tokens=tokens)(spacy.blank("xx"))
    assert (example.reference[0].lemma_, str(example.reference[0].morph)) == ("owl", "Number=Plur")
