"""Docs and pipelines, saved and opened again, also in other processes."""

import json
import pickle
import shutil
from pathlib import Path

import pytest
import spacy
import toy
from pytest import approx
from spacy.tokens import Doc, DocBin, Token
from support import assert_same_analysis, each_component, graph_of, run_python, surprisals, tree_of

import spacy_genparse
from spacy_genparse import GenparseError, UsageError, WeightsError
from spacy_genparse.nn import weights
from spacy_genparse.pipeline import component

TEXT = "The owl sees the cat.  The zorbs hunt."
FORMATS = Path(__file__).parent / "formats"


def results(doc):
    sentences = [[s._.log_prob, s._.end_surprisal, s._.parsed_in_pieces] for s in doc.sents]
    return [list(map(list, tree_of(doc))), surprisals(doc), sentences, doc._.log_prob]


def through_doc_bin(doc):
    saved = DocBin(docs=[doc], store_user_data=True).to_bytes()
    return next(DocBin().from_bytes(saved).get_docs(spacy.blank("en").vocab))


@pytest.mark.parametrize(
    "round_trip",
    [
        lambda doc: Doc(spacy.blank("en").vocab).from_bytes(doc.to_bytes()),
        lambda doc: pickle.loads(pickle.dumps(doc)),
        through_doc_bin,
        Doc.copy,
    ],
    ids=["bytes", "pickle", "DocBin", "copy"],
)
def test_annotations_come_back_equal(each_nlp, round_trip):
    doc = each_nlp(TEXT)
    copy = round_trip(doc)
    assert (results(copy), copy._.mrs_graph) == (results(doc), doc._.mrs_graph)


def test_a_new_process_reads_docs_after_registering_the_extensions(each_nlp, tmp_path):
    doc = each_nlp(TEXT)
    DocBin(docs=[doc], store_user_data=True).to_disk(tmp_path / "docs.spacy")
    script = """
import sys, spacy, spacy_genparse
from spacy.tokens import DocBin, Token
vocab = spacy.blank("en").vocab
assert not Token.has_extension("surprisal") and not {"numba", "delphin"} & set(sys.modules)
spacy_genparse.register_extensions()
[doc] = DocBin().from_disk("docs.spacy").get_docs(vocab)
print([token._.surprisal for token in doc], doc._.mrs_graph and doc._.mrs_graph.edges)
"""
    edges = doc._.mrs_graph and doc._.mrs_graph.edges
    assert run_python("-c", script, cwd=tmp_path) == f"{surprisals(doc)} {edges}\n"


def test_a_doc_in_a_newer_format_is_refused(nlp):
    doc = nlp("Go.")
    [(key, record)] = doc.user_data.items()
    doc.user_data[key] = json.dumps({**json.loads(record), "format": 2})
    with pytest.raises(GenparseError, match="format 2, which is newer"):
        _ = doc._.log_prob


def test_an_extension_of_other_code_is_not_replaced_unasked():
    Token.set_extension("surprisal", default=7, force=True)
    try:
        with pytest.raises(UsageError, match=r"Token._.surprisal"):
            spacy.blank("en").add_pipe("genparser")
    finally:
        spacy_genparse.register_extensions(force=True)


def test_a_new_process_loads_a_pipeline_with_no_import_of_ours(toy_nlp, tmp_path):
    toy_nlp.to_disk(tmp_path / "toy")
    script = f"import spacy; print([t._.surprisal for t in spacy.load('toy')({TEXT!r})])"
    found = json.loads(run_python("-c", script, cwd=tmp_path))
    assert found == approx(surprisals(toy_nlp(TEXT)), abs=1e-4)


def test_a_pipeline_survives_bytes_pickle_and_sourcing(toy_nlp):
    sourced = spacy.blank("xx")
    sourced.add_pipe("genparser", source=toy_nlp)
    copies = [
        toy.new_pipeline().from_bytes(toy_nlp.to_bytes()),
        pickle.loads(pickle.dumps(toy_nlp)),
        sourced,
    ]
    for copy in copies:
        assert_same_analysis(copy(TEXT), toy_nlp(TEXT))
        assert copy.pipe_labels == toy_nlp.pipe_labels


def test_a_saved_pipeline_holds_the_packaged_weights(each_nlp, tmp_path, monkeypatch):
    unused = spacy.blank("en")
    unused.add_pipe(*each_nlp.pipe_names)
    unused.to_disk(tmp_path / "en")
    monkeypatch.setattr(component, "PACKAGED_WEIGHTS", tmp_path / "gone")
    loaded = spacy.load(tmp_path / "en")
    assert_same_analysis(loaded(TEXT), each_nlp(TEXT))
    assert loaded.config["components"][loaded.pipe_names[0]]["device"] == "auto"


def test_a_pipeline_saved_for_a_missing_gpu_opens(toy_nlp, tmp_path):
    toy_nlp.to_disk(tmp_path / "toy")
    with pytest.warns(UserWarning, match="no cuda:99 here"):
        loaded = spacy.load(tmp_path / "toy", config={"components.genparser.device": "cuda:99"})
    assert_same_analysis(loaded(TEXT), toy_nlp(TEXT))


def test_building_a_pipeline_loads_no_weights(monkeypatch):
    monkeypatch.setattr(weights, "load", None)
    nlp = spacy.blank("en")
    nlp.add_pipe("genparser")
    assert {"ROOT", "nsubj", "nmod:poss"} <= set(nlp.meta["labels"]["genparser"])


def flip_a_byte(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (flip_a_byte, "damaged"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: b"", "damaged"),
        (
            lambda data: data.replace(rb"\"format\": 1", rb"\"format\": 9"),
            "format 9, which is newer",
        ),
    ],
    ids=["changed", "cut short", "empty", "newer"],
)
@pytest.mark.parametrize("kind", ["saved", "packaged"])
def test_bad_weights_are_named_with_their_cause(
    toy_nlp, tmp_path, monkeypatch, kind, change, cause
):
    if kind == "saved":
        toy_nlp.to_disk(tmp_path)
        path = tmp_path / "genparser" / "model"
    else:
        path = tmp_path / "genparser.safetensors"
        toy_nlp.get_pipe("genparser").export_weights(path)
        monkeypatch.setattr(component, "PACKAGED_WEIGHTS", tmp_path)
    path.write_bytes(change(path.read_bytes()))
    with pytest.raises(WeightsError, match=f"{tmp_path.name}.genparser.*{cause}"):
        (spacy.load(tmp_path) if kind == "saved" else toy.new_pipeline("en"))(TEXT)


@each_component
def test_the_packaged_weights_are_small_enough(name):
    assert (component.PACKAGED_WEIGHTS / f"{name}.safetensors").stat().st_size <= 15_000_000


def test_the_first_formats_still_open(tmp_path):
    """These files are never made again. A new format adds its own beside them."""
    shutil.unpack_archive(FORMATS / "1" / "pipeline.zip", tmp_path)
    loaded = spacy.load(tmp_path)
    [saved] = DocBin().from_disk(FORMATS / "1" / "docs.spacy").get_docs(loaded.vocab)
    assert results(saved) == json.loads((FORMATS / "1" / "results.json").read_text())
    assert_same_analysis(loaded(saved.text), saved)


@pytest.mark.parametrize("model", ["node", "stack"])
def test_the_first_graph_formats_still_open(tmp_path, model):
    """A new process needs no import of ours for them."""
    shutil.unpack_archive(FORMATS / "1" / f"{model}_graph_pipeline.zip", tmp_path)
    loaded = spacy.load(tmp_path)
    [saved] = DocBin().from_disk(FORMATS / "1" / f"{model}_graph_docs.spacy").get_docs(loaded.vocab)
    assert graph_of(loaded(saved.text)) == graph_of(saved)
    script = f"import spacy; print(spacy.load('.')({saved.text!r})._.mrs_graph.tops)"
    assert run_python("-c", script, cwd=tmp_path) == "(_hunt_v_1<4:10>,)\n"


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_worker_processes_give_the_same_results(tmp_path, method):
    (tmp_path / "run.py").write_text(f"""
import multiprocessing, spacy, torch

if __name__ == "__main__":
    multiprocessing.set_start_method({method!r})
    torch.set_num_threads(2)
    nlp = spacy.blank("en")
    nlp.add_pipe("genparser")
    nlp.add_pipe("mrs_parser")
    texts = [f"The {{n}} owls hunt mice. They hide." * (n % 4) for n in range(200)]
    alone = list(nlp.pipe(texts))
    for one, other in zip(alone, nlp.pipe(texts, n_process=2, batch_size=50), strict=True):
        assert (one.to_json(), one._.mrs_graph) == (other.to_json(), other._.mrs_graph)
        assert abs(one._.log_prob - other._.log_prob) < 1e-3
    print(len(alone))
""")
    assert run_python(tmp_path / "run.py") == "200\n"


def test_damaged_graph_weights_are_named_too(mrs_nlp, tmp_path):
    mrs_nlp.to_disk(tmp_path)
    path = tmp_path / "mrs_parser" / "model"
    path.write_bytes(flip_a_byte(path.read_bytes()))
    with pytest.raises(WeightsError, match=r"mrs_parser.*damaged"):
        spacy.load(tmp_path)


def test_the_first_ccg_formats_still_open(tmp_path):
    shutil.unpack_archive(FORMATS / "1" / "ccg_pipeline.zip", tmp_path)
    loaded = spacy.load(tmp_path)
    [saved] = DocBin().from_disk(FORMATS / "1" / "ccg_docs.spacy").get_docs(loaded.vocab)
    assert loaded(saved.text)._.ccg_derivations == saved._.ccg_derivations
    script = f"import spacy; print(spacy.load('.')({saved.text!r})._.ccg_derivations)"
    assert run_python("-c", script, cwd=tmp_path) == "(<S[dcl]: Kim sees the owl .>,)\n"
