"""Reading gold graphs."""

import json
import random
from collections import Counter

import pytest
import spacy
from toy_graphs import RELATIONS, as_mrs, json_line, make_graph, write_profile

from spacy_genparse import FileError
from spacy_genparse.pipeline.graph_gold import gold_graphs
from spacy_genparse.pipeline.graphbanks import Graphbank, gold_example
from spacy_genparse.semantics.formats import banks
from spacy_genparse.semantics.graph import Graph, SentenceGraph
from spacy_genparse.semantics.structure import Predication, Structure

GRAPHS = [make_graph(random.Random(seed)) for seed in range(3)]


def content(sentences):
    graphs = (Graph("dmrs", [sentence]) for sentence in sentences)
    return [(g.sentences[0].text, g.nodes, set(g.edges), g.tops, g.indexes) for g in graphs]


def bare(graph, **options):
    return as_mrs(graph, **options).replace(f'"{graph.text}"', "")


LAYOUTS = {
    "json lines": "\n" + "".join(map(json_line, GRAPHS)),
    "one a line": "\n".join(map(as_mrs, GRAPHS)),
    "indented": "; a comment\n" + "\n\n".join(as_mrs(graph, indent=True) for graph in GRAPHS),
    "ace": "SKIP: Not this.\n\n"
    + "".join(
        f"SENT: {graph.text}\n{bare(graph, indent=True)} ;  (tree)\n"
        f"{bare(GRAPHS[0])}\nNOTE: 2 readings\n\n"
        for graph in GRAPHS
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_files_are_told_apart_by_their_content(tmp_path, layout):
    (tmp_path / "bank").write_text(LAYOUTS[layout])
    assert content(banks.read(tmp_path / "bank", "dmrs")) == content(GRAPHS)


def test_a_folder_gives_its_profiles_and_files(tmp_path):
    write_profile(tmp_path / "a" / "profile", GRAPHS[:2])
    (tmp_path / "b.jsonl").write_text(json_line(GRAPHS[2]))
    (tmp_path / "README.md").write_text("Not a bank.")
    assert content(Graphbank([tmp_path]).items(None)) == content(GRAPHS)


def test_eds_is_converted_from_the_same_mrs(tmp_path):
    (tmp_path / "bank").write_text(LAYOUTS["json lines"])
    structure = next(banks.read(tmp_path / "bank", "eds")).structure
    assert {link.post for link in structure.links} == {None}
    assert "BV" in {link.role for link in structure.links}


def item(**changes):
    return json.dumps({"text": GRAPHS[1].text, "mrs": as_mrs(GRAPHS[1]), **changes}) + "\n"


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("{oops\n", "not JSON"),
        ("[1]\n", 'the strings "text" and "mrs"'),
        (item(mrs=None), 'the strings "text" and "mrs"'),
        (item(mrs=as_mrs(GRAPHS[1])[:90]), "the MRS is malformed"),
        (item(mrs=""), "the MRS is malformed"),
        (item(text="Go."), "a span goes past the end"),
        (item(text=" "), "no sentence"),
        (item(mrs=as_mrs(GRAPHS[1], lnk=False)), "no predicate of the MRS has a character span"),
    ],
    ids=range(8),
)
def test_a_malformed_json_item_is_named_or_skipped(tmp_path, bad, cause):
    (tmp_path / "bank").write_text(json_line(GRAPHS[0]) + bad + json_line(GRAPHS[2]))
    assert_second_is_malformed(tmp_path / "bank", f"bank:2: .*{cause}")


def test_a_malformed_simplemrs_item_is_named_or_skipped(tmp_path):
    first, second, third = (as_mrs(graph, indent=True) for graph in GRAPHS)
    lines = second.splitlines()
    lines[3] = lines[3].replace("LBL:", "LBL")
    (tmp_path / "bank").write_text("\n".join([first, *lines, third]))
    assert_second_is_malformed(
        tmp_path / "bank", f"bank:{len(first.splitlines()) + 4}: .*malformed"
    )


@pytest.mark.parametrize(("bad", "cause"), [("[ TOP:", "malformed"), ("a@b", "expected 2 fields")])
def test_a_malformed_profile_item_is_named_or_skipped(tmp_path, bad, cause):
    profile = write_profile(tmp_path / "p", GRAPHS, [as_mrs(GRAPHS[0]), bad, as_mrs(GRAPHS[2])])
    assert_second_is_malformed(profile, f"result.gz:2: .*{cause}")


def assert_second_is_malformed(path, message):
    with pytest.raises(FileError, match=message):
        list(Graphbank([path]).items(None))
    bank = Graphbank([path], skip_invalid=True)
    assert content(bank.items(None)) == content(GRAPHS[::2])
    assert len(bank.invalid) == 1


def test_spans_grow_to_whole_words_and_skip_whitespace():
    nodes = [Predication("a", 1, 3), Predication("b", 3, 9), Predication("c", -1, -1)]
    example = gold_example(
        spacy.blank("en"), SentenceGraph(" Owls  hunt. ", Structure("dmrs", nodes))
    )
    [(_, graph)] = gold_graphs(example, Counter())
    assert graph.words == ["Owls", "hunt", "."]
    assert [node[1:3] for node in graph.structure.nodes] == [(0, 1), (0, 2), (-1, -1)]


def test_a_mistyped_sentence_line_is_not_passed_over(tmp_path):
    first, second = (f"{graph.text}\n{bare(graph)}\n\n" for graph in GRAPHS[:2])
    (tmp_path / "bank").write_text(f"SENT: {first}Sent {second}")
    with pytest.raises(FileError, match="bank:4: the MRS is malformed"):
        list(banks.read(tmp_path / "bank", "dmrs"))


def test_an_mrs_with_its_own_sentence_is_no_further_reading(tmp_path):
    (tmp_path / "bank").write_text(f"SENT: {GRAPHS[0].text}\n" + "\n\n".join(map(as_mrs, GRAPHS)))
    assert content(banks.read(tmp_path / "bank", "dmrs")) == content(GRAPHS)


def test_a_profile_gives_the_result_that_its_annotator_preferred(tmp_path):
    profile = write_profile(tmp_path / "p", GRAPHS[:1])
    schema = "  result-id\n\npreference:\n  parse-id\n  t-version\n  result-id # chosen\n"
    (profile / "relations").write_text(RELATIONS + schema, encoding="utf-16")
    (profile / "result.gz").unlink()
    (profile / "result").write_text(f"10@[ rejected@0\n10@{as_mrs(GRAPHS[0])}@1\n")
    (profile / "preference").write_text("10@10@1\n10@9@0\n")
    assert content(banks.read(profile, "dmrs")) == content(GRAPHS[:1])
