"""Real treebanks, found through GENPARSE_DATA. Only dev and training files are read."""

import gzip

import pytest

from spacy_genparse.dependency import conllu
from spacy_genparse.dependency.pseudo_projective import lift, lower
from spacy_genparse.pipeline.treebanks import Treebank
from spacy_genparse.tools.evaluation import evaluate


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
