"""Real treebanks, found through GENPARSE_DATA. Only dev and training files are read."""

import gzip
from collections import Counter
from itertools import islice

import pytest
import spacy

from spacy_genparse.dependency import conllu
from spacy_genparse.dependency.pseudo_projective import lift, lower
from spacy_genparse.pipeline.graph_gold import gold_graphs
from spacy_genparse.pipeline.graphbanks import gold_example
from spacy_genparse.pipeline.treebanks import Treebank
from spacy_genparse.semantics.formats import banks
from spacy_genparse.semantics.transitions import State, generation_words, oracle, order_nodes
from spacy_genparse.tools.evaluation import evaluate, evaluate_graphs


@pytest.mark.parametrize("name", ["en_ewt", "en_gumopen", "la_circse", "hy_bsut"])
def test_treebanks_are_written_back_unchanged(data, name):
    path = data / "ud" / f"{name}-ud-dev.conllu.gz"
    written = "".join(map(str, conllu.read(path)))
    assert written.strip() == gzip.decompress(path.read_bytes()).decode().strip()


def test_lowering_restores_most_lifted_latin_arcs(data):
    moved = lost = 0
    for sentence in conllu.read(data / "ud" / "la_circse-ud-train.conllu.gz"):
        tree = sentence.tree()
        heads, relations = lift(tree.heads, tree.labels)
        moved += sum(a != b for a, b in zip(heads, tree.heads, strict=True))
        lost += sum(a != b for a, b in zip(lower(heads, relations), tree.heads, strict=True))
    assert lost < 0.1 * moved


@pytest.mark.parametrize(
    ("lookahead", "raw_text", "floor"),
    [(True, False, 0.87), (False, False, 0.815), (True, True, 0.83)],
)
def test_the_packaged_weights_keep_their_accuracy(
    nlp, data, monkeypatch, lookahead, raw_text, floor
):
    monkeypatch.setattr(nlp.get_pipe("genparser"), "lookahead", lookahead)
    treebank = Treebank([data / "ud" / "en_ewt-ud-dev.conllu.gz"])
    assert evaluate(nlp, treebank, raw_text=raw_text)["dep_las"] > floor


@pytest.mark.parametrize("order", ["monotone", "in-order"])
def test_the_oracle_rebuilds_redwoods_graphs(data, order):
    nlp, found, total = spacy.blank("en"), 0, 0
    for item in islice(banks.read(data / "mrs" / "train.jsonl.xz", "dmrs"), 0, 4000, 2):
        [(_, graph)] = gold_graphs(gold_example(nlp, item), Counter())
        structure = graph.structure
        structure = structure.reordered(order_nodes(structure, generation_words(structure), order))
        state = State()
        for action in oracle(structure):
            state.apply(action)
        # The direction of an undirected link is lost, and here counts against the oracle.
        found += state.generated + len(set(state.links) & set(structure.links))
        total += len(structure.nodes) + len(structure.links)
    assert found > 0.99 * total


def test_a_native_profile_is_read_and_parsed_well(mrs_nlp, data):
    profile = data / "mrs" / "profiles" / "mrs"
    assert len(list(banks.read(profile, "eds"))) == 107
    assert evaluate_graphs(mrs_nlp, [profile])["edm_f"] > 0.9


def test_the_packaged_graph_parser_keeps_its_accuracy(mrs_nlp, data):
    assert evaluate_graphs(mrs_nlp, [data / "mrs" / "dev.jsonl.xz"])["edm_f"] > 0.88
