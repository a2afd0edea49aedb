"""project.yml, its scripts, and the wheel."""

import gzip
import json
import os
import runpy
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from support import conllu_text, run_python

from spacy_genparse import FileError

ROOT = Path(__file__).parent.parent
PREPARE = runpy.run_path(str(ROOT / "scripts" / "prepare_data.py"))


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
    files = [tmp_path / "mirror" / path for paths in PREPARE["SOURCES"].values() for path in paths]
    for file in files[:-1]:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(sentence.rstrip())
    gum = tmp_path / "assets" / "train" / "en_gumopen-ud-train.conllu"
    with pytest.raises(FileError, match=f"{files[-1].name}: cannot be downloaded"):
        PREPARE["prepare"](tmp_path / "assets", "", mirror)
    assert not gum.exists()
    files[-1].write_text(sentence)
    files[0].unlink()
    PREPARE["prepare"](tmp_path / "assets", "", mirror)
    assert gum.read_text() == sentence * 104


def test_the_project_trains_scores_and_packages_from_a_local_folder(tmp_path, toy_dev):
    copy_from_checkout(tmp_path, "project.yml", "scripts", "configs")
    config = tmp_path / "configs" / "genparser.cfg"
    quick = config.read_text().replace("size = 1000", "size = 100")
    config.write_text(quick.replace("warmup_steps = 100", "warmup_steps = 5"))
    (tmp_path / "my data").mkdir()
    for name in PREPARE["SOURCES"]:
        path = tmp_path / "my data" / f"{Path(name).name}.gz"
        path.write_bytes(gzip.compress(toy_dev.read_bytes()))
    variables = ["--vars.data", "my data", "--vars.steps", "30"]
    run_python("-m", "spacy", "project", "run", "all", ".", *variables, cwd=tmp_path)
    assert json.loads((tmp_path / "metrics" / "genparser.json").read_text())["dep_las"] > 0.5
    assert list(tmp_path.glob("packages/en_genparse-*/dist/*.whl"))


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
print(nlp("She saw him.")[0].dep_)
spacy_genparse.cli.main(["config"])
"""
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    assert run_python("-c", script, cwd=tmp_path / "dist", env=environment) == "nsubj\ngenparser\n"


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
