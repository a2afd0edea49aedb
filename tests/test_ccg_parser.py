"""The `ccg_parser` component, trained on the toy bank."""

import json
import logging
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
import toy
import toy_ccg
from pytest import approx
from spacy.tokens import Doc, DocBin
from support import run_python
from toy_ccg import VP, leaf

from spacy_genparse import StaleAnnotationError, TrainingDataError, UsageError, WeightsError
from spacy_genparse.ccg import Derivation
from spacy_genparse.ccg.formats import banks
from spacy_genparse.cli import main
from spacy_genparse.pipeline.ccgbanks import CCGBank, gold_example
from spacy_genparse.tools.configs import read_config
from spacy_genparse.tools.evaluation import evaluate_derivations

TEXTS = ["Kim sees the owl with spots.", "the cat flies. Kim sleeps.", "and and the", "zorb"]


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    return toy_ccg.write_bank(tmp_path_factory.mktemp("ccg") / "train.auto", 300, seed=0)


@pytest.fixture(scope="module")
def dev(bank):
    return toy_ccg.write_bank(bank.with_name("dev.auto"), 50, seed=1)


@pytest.fixture(scope="module")
def ccg(bank):
    return toy_ccg.train(toy_ccg.new_pipeline(), bank, 150)


@pytest.fixture(scope="module")
def saved(ccg, tmp_path_factory):
    ccg.to_disk(folder := tmp_path_factory.mktemp("saved"))
    return folder


def test_it_learns(ccg, dev):
    assert min(evaluate_derivations(ccg, [dev]).values()) > 0.9


def test_the_attributes(ccg):
    doc = ccg("Kim sleeps. New York  flies.")
    assert [t._.ccg_category for t in doc] == ["N", VP, ".", "N/N", "N", None, VP, "."]
    _, second = doc._.ccg_derivations
    assert (second.category, second.rule, second.is_fragmented) == ("S[dcl]", "rp", False)
    assert [leaf.token.i for leaf in second.leaves] == [3, 4, 6, 7]
    assert (second.leaves[2].tag, second.dependencies[1]) == ("VBZ", (2, VP, 1, 1))
    assert second == ccg("New York flies.")._.ccg_derivations[0] == doc[3:]._.ccg_derivation
    unparsed = ccg.make_doc("Kim sleeps.")
    assert (
        doc[:2]._.ccg_derivation is unparsed._.ccg_derivations is unparsed[0]._.ccg_category is None
    )


def test_results_follow_their_sentence(ccg):
    doc = ccg(TEXTS[1])
    stored = DocBin(docs=[doc], store_user_data=True).to_bytes()
    for other in (
        next(DocBin().from_bytes(stored).get_docs(ccg.vocab)),
        pickle.loads(pickle.dumps(doc)),
        Doc.from_docs([ccg("the owl."), doc]),
        doc[4:].as_doc(copy_user_data=True),
    ):
        last, expected = other._.ccg_derivations[-1], doc._.ccg_derivations[-1]
        assert (last, last.score, last.leaves[0].token) == (expected, expected.score, other[-3])


def test_a_merge_asks_to_parse_again(ccg):
    doc = ccg("New York sleeps.")
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    assert doc[1]._.ccg_category == VP
    for read in lambda: doc[0]._.ccg_category, lambda: doc._.ccg_derivations:
        with pytest.raises(StaleAnnotationError, match="parse the Doc again"):
            read()
    assert ccg(doc)[0]._.ccg_category == "N"


def test_empty_texts_keep_their_places(ccg):
    docs = list(ccg.pipe(["", " ", "Kim.", ""]))
    assert [[len(d.leaves) for d in doc._.ccg_derivations] for doc in docs] == [[], [0], [2], []]
    assert [len(ccg.get_pipe("ccg_parser").n_best(doc, 1)) for doc in docs] == [0, 1, 1, 0]


def test_a_result_does_not_depend_on_the_batch_on_threads_or_on_saving(ccg, saved):
    alone = [ccg(text)._.ccg_derivations for text in TEXTS]
    with ThreadPoolExecutor(2) as pool:
        threaded = list(pool.map(spacy.load(saved), TEXTS))
    for docs in threaded, ccg.pipe(TEXTS), pickle.loads(pickle.dumps(ccg)).pipe(TEXTS):
        assert [doc._.ccg_derivations for doc in docs] == alone


def test_an_endless_sentence_is_covered_by_flagged_fragments(ccg):
    doc = ccg("Kim sees the owl and " * 60)
    [derivation] = doc._.ccg_derivations
    assert (derivation.is_fragmented, derivation.words) == (True, [token.text for token in doc])
    assert max(len(piece.leaves) for piece in derivation.children) <= 128
    assert Derivation.from_auto(derivation.to_auto()).is_fragmented


@pytest.mark.parametrize("text", [TEXTS[0], "time flies", "and and the"])
def test_n_best_is_distinct_sorted_and_starts_with_the_docs_own(ccg, text):
    doc = ccg(text)
    found = ccg.get_pipe("ccg_parser").n_best(doc, 12)
    assert (found[0], found[0].log_prob) == (doc[:]._.ccg_derivation, approx(found[0].score))
    assert len(set(found)) == len(found) > (text != "and and the")
    assert [d.score for d in found] == sorted((d.score for d in found), reverse=True)
    assert found[-1].leaves[0].token == doc[0]


def test_constraints_are_obeyed(ccg):
    parser, doc = ccg.get_pipe("ccg_parser"), ccg("time flies")
    for categories in {1: "(N)"}, [None, "N"]:
        assert {d.leaves[1].category for d in parser.n_best(doc, 5, categories)} == {"N"}
    for root, expected in ("NP", "NP"), ("S", "S[dcl]"):
        assert {d.category for d in parser.n_best(doc, 5, root=root)} == {expected}


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ({"categories": {0: VP, 1: VP}}, "no derivation that meets the constraints"),
        ({"categories": {1: "N"}, "root": "S[dcl]"}, "no derivation that meets the constraints"),
        ({"categories": {0: "PP"}}, "no word has the category PP"),
        ({"categories": {2: "N"}}, "no word at position 2"),
        ({"categories": ["N"]}, "a list of 2"),
        ({"root": "PP"}, "the root cannot be PP"),
    ],
)
def test_an_impossible_constraint_is_explained(ccg, constraints, message):
    with pytest.raises(UsageError, match=message):
        ccg.get_pipe("ccg_parser").n_best(ccg("time flies"), 3, **constraints)


def test_training_for_expected_f1_raises_it(bank, tmp_path):
    weak = toy_ccg.train(toy_ccg.new_pipeline(), bank, 8)
    weak.to_disk(tmp_path)
    tuned = toy_ccg.new_pipeline(objective="expected-f1", beam_width=4)
    toy_ccg.train(tuned, bank, 0, start_from=str(tmp_path))
    assert tuned.get_pipe("ccg_parser").to_bytes() == weak.get_pipe("ccg_parser").to_bytes()
    # With the taggers' loss gone, the loss is one less the expected F1.
    tuned.get_pipe("ccg_parser").network.tagging_loss = lambda *_: 0
    examples, optimizer = list(CCGBank([bank])(tuned))[:16], tuned.resume_training()
    optimizer.learn_rate = 0.02
    first, *_, last = (tuned.update(examples, sgd=optimizer)["ccg_parser"] for _ in range(15))
    assert 0 < last < 0.7 * first


def test_a_tok2vec_gets_a_gradient(bank):
    nlp = toy_ccg.train(toy_ccg.new_pipeline({"tok2vec": toy.ENCODER}), bank, 0)
    nlp.update(list(CCGBank([bank])(nlp))[:4], sgd=False)
    table = next(n for n in nlp.get_pipe("ccg_parser").model.walk() if n.name == "hashembed")
    assert table.get_grad("E").any()


def test_unusable_data_is_counted_and_none_is_an_error(caplog):
    nlp = toy_ccg.new_pipeline()
    chain = leaf("a", "N")
    for _ in range(4):
        chain = Derivation("N", (chain,))
    bad = [gold_example(nlp.vocab, d) for d in (chain, Derivation.of_fragments([chain] * 2))]
    with pytest.raises(TrainingDataError, match="1 with over 3 unary rules in a row, 1 in frag"):
        nlp.initialize(lambda: bad)
    with caplog.at_level(logging.WARNING):
        nlp.initialize(lambda: [toy.example(nlp, ["a"]), gold_example(nlp.vocab, leaf("a", "N"))])
    assert "1 without a derivation" in caplog.text
    assert nlp("a b")._.ccg_derivations[0].is_fragmented


def test_the_reader_repeats_trees_and_splits_every_other(tmp_path):
    (tmp_path / "a.auto").write_text(f"ID=1 PARSER=UD\n{leaf('New~York', 'N').to_auto()}")
    examples = CCGBank([tmp_path], tokens="mixed", repeats={"UD": 3})(spacy.blank("en"))
    assert [len(example) for example in examples] == [1, 2, 1]


def test_without_weights_it_says_how_to_train():
    nlp = spacy.blank("en")
    nlp.add_pipe("ccg_parser")
    assert (
        spacy.util.load_config_from_str(read_config("ccg_parser"))["components"]
        == nlp.config["components"]
    )
    with pytest.raises(WeightsError, match="genparse config ccg_parser"):
        nlp("Owls hunt.")


def test_the_commands(saved, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.txt").write_text("Kim sleeps. He left ( at <5 ) , alone")
    for name in banks.WRITERS:
        assert main(f"parse in.txt --model {saved} --output-format {name} -o {name}".split()) == 0
        assert "sleeps" in (tmp_path / name).read_text()
    assert main(f"evaluate auto --model {saved}".split()) == 0
    assert json.loads(capsys.readouterr().out)["ccg_lf"] == 1


def test_spacy_train_warms_up_for_expected_f1(bank, dev, tmp_path):
    (tmp_path / "config.cfg").write_text(read_config("ccg_parser_xf1"))
    settings = {
        "paths.train": bank,
        "paths.dev": dev,
        "training.batcher.size": 100,
        "training.optimizer.learn_rate.initial_rate": 0.02,
        "training.optimizer.learn_rate.warmup_steps": 5,
        "training.optimizer.learn_rate.total_steps": 80,
        **{f"components.ccg_parser.model.{key}": value for key, value in toy_ccg.TINY.items()},
    }
    overrides = [f"--{key}={value}" for key, value in settings.items()]
    run_python("-m", "spacy", "train", "config.cfg", "--output", "out", *overrides, cwd=tmp_path)
    nlp = spacy.load(tmp_path / "out" / "model-best")
    best = nlp.meta["performance"]["ccg_lf"]
    assert 0.7 < evaluate_derivations(nlp, [dev])["ccg_lf"] == approx(best)
