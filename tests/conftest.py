import os
from pathlib import Path

import pytest
import spacy
import torch
import toy
import toy_graphs
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150)
settings.load_profile("seeded")
# The test networks are so small that more threads only slow them down.
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def toy_train(tmp_path_factory):
    return toy.write_treebank(tmp_path_factory.mktemp("toy") / "train.conllu", 300, seed=0)


@pytest.fixture(scope="session")
def toy_dev(tmp_path_factory):
    return toy.write_treebank(tmp_path_factory.mktemp("toy") / "dev.conllu", 60, seed=1)


@pytest.fixture(scope="session")
def toy_nlp(toy_train):
    """Trained on the toy treebank. Tests must leave it as it is."""
    return toy.train(toy.new_pipeline(), toy_train, steps=350)


@pytest.fixture(scope="session")
def nlp():
    """The packaged English parser. Tests must leave it as it is."""
    pipeline = spacy.blank("en")
    pipeline.add_pipe("genparser", config={"device": "cpu"})
    return pipeline


@pytest.fixture(scope="session")
def parser(nlp):
    return nlp.get_pipe("genparser")


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("GENPARSE_DATA"):
        pytest.skip("GENPARSE_DATA is not set")
    return Path(os.environ["GENPARSE_DATA"])


@pytest.fixture(scope="session")
def toy_bank(tmp_path_factory):
    return toy_graphs.write_bank(tmp_path_factory.mktemp("toy") / "train.jsonl", 300, seed=0)


@pytest.fixture(scope="session")
def toy_dev_bank(tmp_path_factory):
    return toy_graphs.write_bank(tmp_path_factory.mktemp("toy") / "dev.jsonl", 50, seed=1)


@pytest.fixture(scope="session")
def mrs_nlp():
    """The packaged graph parser. Tests must leave it as it is."""
    pipeline = spacy.blank("en")
    pipeline.add_pipe("mrs_parser", config={"device": "cpu"})
    return pipeline


@pytest.fixture(params=["nlp", "mrs_nlp"], ids=["genparser", "mrs_parser"])
def each_nlp(request):
    """Each packaged component alone."""
    return request.getfixturevalue(request.param)
