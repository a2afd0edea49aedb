"""Pretrained word vectors: from a BERT folder, into training, and out of the saved weights."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import spacy
import torch
import toy_graphs
from support import graph_of, run_python

from spacy_genparse import UsageError
from spacy_genparse.nn.embedding import WordEmbedding
from spacy_genparse.pipeline import word_vectors

SCRIPT = Path(__file__).parent.parent / "scripts" / "prepare_vectors.py"
PIECES = ["[PAD]", "owl", "##s", "osprey", "7", "kestrel"]
TABLE = np.random.default_rng(0).normal(size=(len(PIECES), 5)).astype(np.float32)
TABLE[PIECES.index("kestrel")] = TABLE[PIECES.index("osprey")]


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    (folder / "vocab.txt").write_text("\n".join(PIECES) + "\n")
    tensors = {"bert.embeddings.word_embeddings.weight": TABLE, "other": TABLE[:2]}
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")
    run_python(SCRIPT, folder, folder / "vectors")
    return str(folder / "vectors")


def test_the_first_whole_words_are_taken(vectors, monkeypatch):
    monkeypatch.setattr(word_vectors, "MAX_WORDS", 2)
    found = {word: row.tolist() for word, row in word_vectors.load_word_vectors(vectors).items()}
    assert found == {"owl": TABLE[1].tolist(), "osprey": TABLE[3].tolist()}


def test_unseen_words_get_vectors_and_the_saved_model_needs_none(vectors, toy_bank):
    nlp = toy_graphs.train(toy_graphs.new_pipeline(), toy_bank, 10, word_vectors=vectors)
    loaded = pickle.loads(pickle.dumps(nlp))
    trained, plain = (n.get_pipe("mrs_parser").network.encoder.embedding for n in (nlp, loaded))
    assert type(plain) is WordEmbedding is not type(trained)
    words = [["owl", "the", "osprey", "kestrel", "zorb"]]
    torch.testing.assert_close(plain(words), trained(words))
    _, _, osprey, kestrel, unknown = plain(words)[0, :, : toy_graphs.TINY["word_width"]]
    assert torch.allclose(osprey, kestrel, atol=1e-6)
    assert not torch.allclose(osprey, unknown, atol=0.01)
    assert graph_of(loaded("the osprey hunted.")) == graph_of(nlp("the osprey hunted."))


def test_a_pipeline_without_vectors_is_refused(tmp_path):
    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(UsageError, match="has no table of word vectors"):
        word_vectors.load_word_vectors(str(tmp_path))
    with pytest.raises(UsageError, match=r"cannot load the pipeline .*gone"):
        word_vectors.load_word_vectors(str(tmp_path / "gone"))


def test_words_that_borrow_a_row_come_after_all_that_own_one(tmp_path, monkeypatch):
    nlp = spacy.blank("en")
    for word, row in ("the", 1), ("owl", 2):
        nlp.vocab.set_vector(word, TABLE[row])
    for alias in "teh", "hte":
        nlp.vocab.vectors.add(nlp.vocab.strings.add(alias), row=0)
    nlp.to_disk(tmp_path)
    monkeypatch.setattr(word_vectors, "MAX_WORDS", 2)
    assert list(word_vectors.load_word_vectors(str(tmp_path))) == ["the", "owl"]
