import gzip
import json
import subprocess
import sys
import unicodedata

import pytest
from delphin.codecs import dmrsjson
from pytest import approx
from support import conllu_text, run_python
from thinc.api import Config

from spacy_genparse.cli import main


@pytest.fixture
def genparse(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, and returns its status, output and messages."""
    monkeypatch.chdir(tmp_path)

    def run(command, **files):
        for suffix, text in files.items():
            (tmp_path / f"in.{suffix}").write_text(text, encoding="utf-8")
        return main(command.split()), *capsys.readouterr()

    return run


def columns(output, *numbers):
    rows = [line.split("\t") for line in output.splitlines() if line[:1].isdigit()]
    return [tuple(row[number] for number in numbers) for row in rows]


def texts(output):
    return [line[9:] for line in output.splitlines() if line.startswith("# text = ")]


def test_standard_input_is_parsed_to_conllu(nlp):
    output = run_python("-m", "spacy_genparse", "parse", "--surprisal", input="She saw him.")
    assert columns(output, 0, 1, 3, 6, 7) == [
        ("1", "She", "PRON", "2", "nsubj"),
        ("2", "saw", "VERB", "0", "root"),
        ("3", "him", "PRON", "2", "obj"),
        ("4", ".", "PUNCT", "2", "punct"),
    ]
    bits = [float(misc.rpartition("Surprisal=")[2]) for [misc] in columns(output, 9)]
    assert bits == approx([token._.surprisal for token in nlp("She saw him.")], abs=1e-3)
    assert columns(output, 9)[2][0].startswith("SpaceAfter=No|")


def test_running_text_and_a_sentence_a_line(genparse):
    text = "Owls\thunt.  Mice\nhide\n\n \nSo " + unicodedata.normalize("NFD", "do cafés, José.\n")
    _, running, _ = genparse("parse in.txt", txt=text)
    assert texts(running) == ["Owls hunt.", "Mice hide", "So do cafés, José."]
    assert columns(running, 1)[-2:] == [("José",), (".",)]
    _, lines, _ = genparse("parse in.txt --input-format lines")
    assert texts(lines) == ["Owls hunt. Mice", "hide", "So do cafés, José."]
    assert genparse("parse in.txt", txt="\n") == (0, "", "")


def test_conllu_keeps_all_but_the_tree(genparse):
    given = conllu_text("""
        # sent_id = mine
        1 I _ _
        2-3 don't _ _ Note=range
        2 do _ _
        3 n't _ _
        4 like _ _ Gloss=x|Y=z
        4.1 like _ _ CopyOf=4
        5 # _ _
    """).replace("I\t_\t_", "I\tme\tX")
    status, output, _ = genparse("parse in.conllu", conllu=given)
    assert status == 0
    assert genparse("parse in.txt", txt=given) == (0, output, "")
    assert output.startswith("# sent_id = mine\n1\tI\tme\tX\t")
    assert columns(output, 0, 1, 2, 5, 8, 9) == columns(given, 0, 1, 2, 5, 8, 9)
    assert [head for [head] in columns(output, 6)[:6]] == ["4", "_", "4", "4", "0", "_"]


def test_a_malformed_sentence_stops_the_run_or_is_skipped(genparse, tmp_path):
    (tmp_path / "out.gz").write_text("old")
    three = conllu_text("1 a _ _\n\n7 b _ _\n\n1 c _ _")
    message = "in.conllu:3: expected word 1, but found 7"
    assert genparse("parse in.conllu -o out.gz", conllu=three) == (1, "", f"genparse: {message}\n")
    assert (tmp_path / "out.gz").read_text() == "old"
    status, _, messages = genparse("parse in.conllu -o out.gz --skip-invalid")
    assert (status, messages) == (0, f"Skipping {message}\nMalformed sentences skipped: 1\n")
    output = gzip.decompress((tmp_path / "out.gz").read_bytes()).decode()
    assert columns(output, 1) == [("a",), ("c",)]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("parse missing.txt", "missing.txt: cannot be read"),
        ("parse .", ".: cannot be read"),
        ("parse in.txt -o no/out", "no/out: cannot be written"),
        ("parse in.txt --model missing", "cannot load the pipeline 'missing'"),
        ("parse in.txt --model blank:en", "has no genparser"),
        ("parse in.txt --model numpy", "cannot load the pipeline 'numpy'"),
        ("parse in.txt --device cuda:128", "no such GPU"),
        ("evaluate in.txt", "in.txt:1: expected 10 columns"),
        ("parse in.txt --output-format eds --surprisal", "needs --output-format conllu"),
        ("evaluate in.txt.jsonl", "in.txt.jsonl: cannot be read"),
        ("config missing", "choose from: ccg_parser"),
    ],
)
def test_bad_input_gives_one_message(genparse, command, message):
    status, output, messages = genparse(command, txt="Go.")
    assert (status, output, messages.count("\n")) == (1, "", 1)
    assert message in messages


def test_a_closed_pipe_is_no_error(tmp_path):
    (tmp_path / "in.txt").write_text("Owls hunt mice. " * 1000)
    command = [sys.executable, "-m", "spacy_genparse", "parse", tmp_path / "in.txt"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


@pytest.mark.parametrize("options", ["", "--raw-text", "--no-lookahead"])
def test_evaluating_a_trained_pipeline(genparse, toy_nlp, toy_dev, tmp_path, options):
    toy_nlp.to_disk(tmp_path / "toy")
    _, output, _ = genparse(f"evaluate in.conllu --model toy {options}", conllu=toy_dev.read_text())
    assert json.loads(output)["dep_las"] > 0.95


def test_configs_are_listed_and_printed(genparse):
    assert genparse("config") == (
        0,
        "ccg_parser\nccg_parser_xf1\ngenparser\nmrs_eds\nmrs_parser\nmrs_stack\n",
        "",
    )
    assert Config().from_str(genparse("config genparser")[1])["nlp"]["pipeline"] == ["genparser"]


def test_graphs_are_written_with_offsets_into_their_sentence(genparse):
    status, output, _ = genparse(
        "parse in.txt --output-format dmrsjson", txt="Owls hunt. Mice hide."
    )
    assert status == 0
    assert [(d.surface, d[d.top].cfrom) for d in dmrsjson.loads(output)] == [
        ("Owls hunt.", 5),
        ("Mice hide.", 5),
    ]
    assert dmrsjson.loads(genparse("parse in.txt --output-format dmrsjson", txt="")[1]) == []


@pytest.mark.parametrize("name", ["jsonl", "simplemrs"])
def test_a_parsers_own_graphs_score_full_marks(genparse, name):
    text = "Kim saw the old dog. Mice hide."
    assert genparse(f"parse in.txt --output-format {name} -o out.{name}", txt=text) == (0, "", "")
    assert json.loads(genparse(f"evaluate out.{name}")[1])["edm_props_f"] == 1


def test_a_malformed_graph_stops_scoring_or_is_skipped(genparse, caplog):
    good = genparse("parse in.txt --output-format jsonl", txt="Owls hunt.")[1]
    status, _, message = genparse("evaluate in.json", json=f"oops\n{good}")
    assert (status, "in.json:1: the line is not JSON" in message) == (1, True)
    assert json.loads(genparse("evaluate in.json --skip-invalid")[1])["edm_f"] == 1
    assert "skipped: 1" in caplog.text
