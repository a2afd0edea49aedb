"""project.yml, its scripts, and the wheel."""

import gzip
import json
import os
import random
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import prepare_data
import pytest
import redwoods
import toy_graphs
from support import conllu_text, run_python

from spacy_genparse import FileError
from spacy_genparse.semantics.formats import banks

ROOT = Path(__file__).parent.parent


def copy_from_checkout(folder, *names):
    for name in names:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)


@pytest.fixture
def mirror(tmp_path):
    """A server for the folder `mirror`."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_downloading_joins_the_files_and_goes_on_after_a_failure(tmp_path, mirror, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    sentence = conllu_text("1 a 0 root")
    files = [
        tmp_path / "mirror" / path for paths in prepare_data.SOURCES.values() for path in paths
    ]
    for file in files[:-1]:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(sentence.rstrip())
    gum = tmp_path / "assets" / "train" / "en_gumopen-ud-train.conllu"
    with pytest.raises(FileError, match=f"{files[-1].name}: cannot be downloaded"):
        prepare_data.prepare_ud(tmp_path / "assets", "", mirror)
    assert not gum.exists()
    files[-1].write_text(sentence)
    files[0].unlink()
    prepare_data.prepare_ud(tmp_path / "assets", "", mirror)
    assert gum.read_text() == sentence * 104


def test_downloaded_profiles_become_json_lines_that_share_no_sentence(
    tmp_path, mirror, monkeypatch
):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(redwoods, "PROFILES", {"test": ["a"], "train": ["b"]})
    erg = tmp_path / "mirror" / redwoods.ERG
    graphs = [toy_graphs.make_graph(random.Random(seed)) for seed in range(3)]
    for name, chosen in ("a", graphs[:2]), ("b", graphs[1:]):
        profile = toy_graphs.write_profile(erg / "tsdb" / "gold" / name, chosen)
        for table in "item", "parse":
            (profile / f"{table}.gz").write_bytes(gzip.compress((profile / table).read_bytes()))
    (erg / "etc").mkdir()
    for name in redwoods.SEMI_FILES:
        (erg / "etc" / name).write_text(toy_graphs.SEMI)
    prepare_data.prepare_mrs(tmp_path, "", mirror)
    assert [item.text for item in banks.read(tmp_path / "mrs/train.jsonl", "dmrs")] == [
        graphs[2].text
    ]


def test_markup_is_removed_and_the_spans_move():
    marked = "⌊=⌊>Owls>⌋ hunt¦2=⌋", '[ a<2:10> CARG: "⌊>Owls>⌋" b<11:19> c<-1:-1> ]'
    assert redwoods.without_markup(*marked) == (
        "Owls hunt",
        '[ a<0:4> CARG: "Owls" b<5:9> c<-1:-1> ]',
    )
    assert redwoods.without_markup("Let ⌊×x×⌋ be", "") is None


def test_the_project_trains_scores_and_packages_from_a_local_folder(
    tmp_path, toy_dev, toy_dev_bank
):
    copy_from_checkout(tmp_path, "project.yml", "scripts", "configs")
    for config in (tmp_path / "configs").iterdir():
        quick = config.read_text().replace("size = 1000", "size = 100")
        config.write_text(quick.replace("warmup_steps = 100", "warmup_steps = 5"))
    data = tmp_path / "my data"
    (data / "semi").mkdir(parents=True)
    for name in prepare_data.SOURCES:
        (data / f"{Path(name).name}.gz").write_bytes(gzip.compress(toy_dev.read_bytes()))
    for name in redwoods.PROFILES:
        shutil.copy(toy_dev_bank, data / f"{name}.jsonl")
    for name in redwoods.SEMI_FILES:
        (data / "semi" / name).write_text(toy_graphs.SEMI)
    variables = ["--vars.data", "my data", "--vars.steps", "30", "--vars.mrs_steps", "30"]
    run_python("-m", "spacy", "project", "run", "all", ".", *variables, cwd=tmp_path)
    for name, score in ("genparser", "dep_las"), ("mrs_parser", "edm_f"):
        assert json.loads((tmp_path / "metrics" / f"{name}.json").read_text())[score] > 0.4
    [meta] = tmp_path.glob("packages/en_genparse-*/meta.json")
    assert json.loads(meta.read_text())["pipeline"] == ["genparser", "mrs_parser"]
    assert list(meta.parent.glob("dist/*.whl"))


def test_the_wheel_holds_the_weights_and_the_configs(tmp_path):
    top_level = ["pyproject.toml", "setup.py", "README.md", "LICENSE"]
    copy_from_checkout(tmp_path, "spacy_genparse", "configs", *top_level)
    run_python("-m", "build", "--no-isolation", cwd=tmp_path)
    [wheel] = tmp_path.glob("dist/*.whl")
    shutil.unpack_archive(wheel, tmp_path / "site", "zip")
    script = """
import spacy, spacy_genparse.cli
assert "site" in spacy_genparse.cli.__file__.split("/")
nlp = spacy.blank("en")
nlp.add_pipe("genparser")
nlp.add_pipe("mrs_parser")
doc = nlp("She saw him.")
print(doc[0].dep_, doc._.mrs_graph.tops[0])
spacy_genparse.cli.main(["config"])
"""
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    output = run_python("-c", script, cwd=tmp_path / "dist", env=environment)
    assert output.startswith("nsubj _see_v_1<4:7>\nccg_parser\n")


def test_bad_training_data_gives_one_message(tmp_path):
    (tmp_path / "bad.conllu").write_text("1 a\n")
    command = [
        sys.executable,
        ROOT / "scripts/run_spacy.py",
        "train",
        ROOT / "configs/genparser.cfg",
    ]
    command += ["--paths.train", "bad.conllu", "--paths.dev", "bad.conllu"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert result.stderr.startswith("Error: bad.conllu:1: expected 10 columns")
