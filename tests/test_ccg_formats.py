"""Derivations, written and read."""

import json
import pickle
import random
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_ccg import VP, leaf, make_derivation, tree

from spacy_genparse import FileError
from spacy_genparse.ccg import Derivation
from spacy_genparse.ccg.formats import banks, parg
from spacy_genparse.ccg.formats.escaping import escape_controls

TREES = [make_derivation(random.Random(seed)) for seed in range(20)]
AWKWARD = Derivation.of_fragments(
    [tree(("He NP", f"left {VP}")), *(leaf(word, "N") for word in '( <5 ) "&" -LRB- >)'.split())]
)
PROLOG = r""":- op(601, xfx, (/)).

ccg(1,
 rp(s:dcl,
  fa(s:dcl,
   lx(s:X/(s:X\np), np,
    t(np, 'O\'Hara (Jr)', [from:0, to:6, pos:'NNP', verbnet:['A','B']])),
   t(s:dcl\np, 'naps', [pos:'VBZ'])),
  t(,, ',', [pos:',']))).
"""


def written(derivations, name):
    return "".join(banks.write(derivations, name))


def outline(derivation):
    return [
        (n.category, n.word and escape_controls(n.word), len(n.children))
        for n in derivation.nodes()
    ]


def assert_reads_back(derivation):
    assert Derivation.from_auto(derivation.to_auto()).words == derivation.words
    assert Derivation.from_auto(derivation.to_auto()) == derivation

    def from_candc(element):
        return Derivation(
            element.get("cat"), tuple(map(from_candc, element)), word=element.get("word")
        )

    [[root]] = ElementTree.fromstring(written([derivation], "candc"))
    assert outline(from_candc(root)) == outline(derivation)

    document = ElementTree.fromstring(written([derivation], "jigg"))
    by_id = {element.get("id"): element for element in document.iter()}

    def from_jigg(name):
        span = by_id[name]
        word = span.get("terminal") and by_id[span.get("terminal")].get("surf")
        children = tuple(map(from_jigg, span.get("child", "").split()))
        return Derivation(span.get("category").replace("=true", ""), children, word=word)

    assert outline(from_jigg(document.find(".//ccg").get("root"))) == outline(derivation)

    def words(node):
        return [node["text"]] if "text" in node else [w for c in node["children"] for w in words(c)]

    assert words(json.loads(written([derivation], "lambeq"))) == derivation.words


@pytest.mark.parametrize(
    "derivation", [*TREES[:6], AWKWARD, Derivation.of_fragments([])], ids=range(8)
)
def test_every_format_reads_back(derivation):
    assert_reads_back(derivation)


@given(st.lists(st.text(min_size=1, max_size=3) | st.sampled_from(["-", "LRB", "U0041", "("])))
def test_any_word_reads_back(parts):
    assert_reads_back(tree(("a NP/N", "b N")) if not parts else leaf("".join(parts), "N"))


def test_redundant_brackets_and_ccgbanks_fields():
    line = r"(<T (NP) 1 2> (<L (NP[nb]/(N)) DT PDT the NP[nb]_2/N_2>) (<L N NN NN owl _>) )"
    derivation = Derivation.from_auto(line)
    assert derivation.to_auto() == (
        "(<T NP 1 2> (<L NP[nb]/N DT PDT the NP[nb]_2/N_2>) (<L N NN NN owl N>) )"
    )
    assert [node.rule for node in derivation.nodes()] == ["lex", "lex", "fa"]


def test_a_very_deep_tree_needs_no_recursion():
    derivation = leaf("owl", "N")
    for _ in range(1500):
        derivation = Derivation("N", (leaf("old", "N/N"), derivation), 1)
    assert pickle.loads(pickle.dumps(derivation)) == derivation
    assert len(derivation.dependencies) == 1500
    for name in set(banks.WRITERS) - {"derivation"}:
        assert written([derivation], name).count("old") >= 1500


def test_lambeq_gets_its_own_types_and_rule_names():
    derivation = tree((((r"S/(S\NP)", "Kim NP"), (r"gave (S[dcl]\NP)/PR", "up PR")), "! ."))
    text = written([derivation], "lambeq")
    assert re.findall(r'"rule": "(\w+)"', text) == "RP FA FTR L FA L L L".split()
    assert json.loads(text)["children"][0]["children"][1]["children"][0]["type"] == r"((s\np)/p)"


def test_the_text_derivation():
    assert str(tree((("NP", "Owls N"), f"hunt {VP}"))).split("\n") == [
        "Owls    hunt",
        "------  ---------",
        r"N       S[dcl]\NP",
        "-unary",
        "NP",
        "---------------ba",
        "S[dcl]",
    ]


def test_files_read_back(tmp_path):
    (tmp_path / "a").write_text(written([*TREES, AWKWARD], "auto"), "utf-16", newline="\r\n")
    assert [item.derivation for item in banks.read(tmp_path / "a")] == [*TREES, AWKWARD]
    (tmp_path / "b").write_text(written(TREES, "parg").replace("owl\n", "owl <XB>\n"))
    assert [found for _, found in parg.read(tmp_path / "b")] == [t.dependencies for t in TREES]


def test_the_pmbs_terms(tmp_path):
    (tmp_path / "a").write_text(PROLOG)
    [(derivation, name, _)] = banks.read(tmp_path / "a")
    assert (name, derivation.words) == ("1", ["O'Hara (Jr)", "naps", ","])
    assert [(n.category, n.head) for n in derivation.nodes() if n.children] == [
        (r"S/(S\NP)", 0),
        ("S[dcl]", 1),
        ("S[dcl]", 0),
    ]
    assert [leaf.tag for leaf in derivation.leaves] == ["NNP", "VBZ", ","]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("(<T NP 0 1> (<L N X X a N>)", "ends too soon"),
        ("(<T NP 0 2> (<L N X X a N>) )", "should have 2 children, but has 1"),
        ("(<T NP 1 1> (<L N X X a N>) )", "of which one is its head"),
        ("(<L N/ X X a N>)", "the category N/ is malformed"),
        ("(<L N X X a N>) )", "text after the tree"),
        ("Owls hunt.", "expected a node at character 1"),
    ],
)
def test_a_malformed_tree_is_named_or_skipped(tmp_path, bad, cause):
    (tmp_path / "a").write_text(f"{TREES[0].to_auto()}\nID=2\n{bad}\n{TREES[1].to_auto()}")
    with pytest.raises(FileError, match=f"a:3: .*{cause}"):
        list(banks.read(tmp_path / "a"))
    errors = []
    assert [item.derivation for item in banks.read(tmp_path / "a", errors.append)] == TREES[:2]
    assert len(errors) == 1


def test_malformed_terms_and_dependencies_are_named(tmp_path):
    (tmp_path / "a").write_text(PROLOG.replace("'naps',", "naps"))
    with pytest.raises(FileError, match="a:8: the term is malformed"):
        list(banks.read(tmp_path / "a"))
    (tmp_path / "b").write_text('<s id="1"> 1\n0 1 S\n')
    with pytest.raises(FileError, match="b:2: expected a dependency"):
        list(parg.read(tmp_path / "b"))
