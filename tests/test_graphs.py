"""The packaged graph parser's results, and their conversions."""

import json
from importlib import import_module

import penman
import pytest
import spacy
from delphin.codecs import dmrspenman, simpledmrs, simplemrs
from delphin.mrs import is_isomorphic
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc
from support import assert_same_analysis, assert_well_formed, graph_of

from spacy_genparse import StaleAnnotationError, UsageError
from spacy_genparse.semantics.formats import writing
from spacy_genparse.semantics.graph import Graph, SentenceGraph
from spacy_genparse.semantics.structure import Link, Predication, Sort, Structure

AWKWARD = 'She bought a 5" disk at 9:30 from A/B (Leeds).'


def find(graph, predicate):
    return [node for node in graph.nodes if node.predicate == predicate]


def assert_every_format_reads_back(graph):
    expected = sorted((n.predicate, n.constant or "", n.cfrom, n.cto) for n in graph.nodes)
    properties = [node.properties for node in graph.nodes]
    edges = [(e.source.id, e.role, e.post, e.target.id) for e in graph.edges]
    for name in writing.FORMATS:
        text = "".join(writing.write([graph, graph], name))
        if name == "penman":
            assert [len(read.instances()) for read in penman.loads(text)] == [len(expected)] * 2
            continue
        if name == "simpledmrs":
            found = simpledmrs.loads(text)
            for node in (node for read in found for node in read.nodes):
                node.predicate = node.predicate.replace("%2f", "/").replace("%3d", "=")
        elif name == "jsonl":
            found = [simplemrs.decode(json.loads(line)["mrs"]) for line in text.split("\n")[:-1]]
        else:
            found = import_module(f"delphin.codecs.{name}").loads(text)
        nodes = [
            sorted((n.predicate, n.carg or "", n.cfrom, n.cto) for n in s.predications)
            for s in found
        ]
        assert nodes == [expected] * 2, name
        if "dmr" in name:
            assert all(dmrs.top == graph.tops[0].id for dmrs in found), name
            assert [[n.properties for n in dmrs.nodes] for dmrs in found] == [properties] * 2, name
            read = [[(e.start, e.role, e.post, e.end) for e in dmrs.links] for dmrs in found]
            assert read == [edges] * 2, name
        elif "mr" in name or name == "jsonl":
            assert all(is_isomorphic(mrs, graph.to_mrs()) for mrs in found), name


def test_the_main_example(mrs_nlp):
    graph = mrs_nlp("Everybody wants to meet John.")._.mrs_graph
    assert {(e.source.predicate, e.role, e.post, e.target.predicate) for e in graph.edges} == {
        ("every_q", "RSTR", "H", "person"),
        ("_want_v_1", "ARG1", "NEQ", "person"),
        ("_want_v_1", "ARG2", "H", "_meet_v_1"),
        ("_meet_v_1", "ARG1", "NEQ", "person"),
        ("_meet_v_1", "ARG2", "NEQ", "named"),
        ("proper_q", "RSTR", "H", "named"),
    }
    [want], [john] = graph.tops, find(graph, "named")
    assert (graph.framework, want.type, want.properties["TENSE"]) == ("dmrs", "e", "pres")
    assert (john.constant, john.cfrom, john.cto, john.span.text) == ("John", 24, 28, "John")
    assert graph.arguments(want)["ARG1"].span.text == "Everybody"


def test_unseen_words_get_their_lemma_or_an_unknown_predicate(mrs_nlp):
    graph = mrs_nlp("The zorbs glimmered.")._.mrs_graph
    assert [node.predicate for node in graph.nodes] == [
        "_the_q",
        "_zorbs/nns_u_unknown",
        "_glimmer_v_1",
    ]


def test_like_words_have_their_own_nodes(mrs_nlp):
    cats = find(mrs_nlp("The cat chased the other cat.")._.mrs_graph, "_cat_n_1")
    assert [(cat.span.start, cat.span.text) for cat in cats] == [(1, "cat"), (5, "cat")]


def test_a_docs_graph_holds_its_sentences(mrs_nlp):
    doc = mrs_nlp("Owls hunt. Mice hide.")
    first, second = (sentence._.mrs_graph for sentence in doc.sents)
    graph = doc._.mrs_graph
    assert [top.span.text for top in graph.tops] == ["hunt", "hide"]
    assert len({node.id for node in graph.nodes}) == len(first.nodes) + len(second.nodes)
    assert len(penman.decode(graph.to_penman()).instances()) == len(graph.nodes) + 1
    with pytest.raises(UsageError, match="one sentence"):
        graph.to_dmrs()
    assert find(second, "_mouse_n_1")[0].cfrom == 11
    for converted in second.to_dmrs(), second.to_mrs(), second.to_eds():
        assert [(n.cfrom, n.cto) for n in converted.predications if "mouse" in n.predicate] == [
            (0, 4)
        ]


def test_nodes_follow_their_sentence_into_other_docs(mrs_nlp):
    doc = mrs_nlp("Owls hunt. Mice hide.")
    for other in doc[3:].as_doc(copy_user_data=True), Doc.from_docs([mrs_nlp("Cats nap."), doc]):
        [mouse] = find(other._.mrs_graph, "_mouse_n_1")
        assert mouse.span.text == other.text[mouse.cfrom : mouse.cto] == "Mice"
    for tokens in doc[:2], doc[1:4], doc[:], mrs_nlp.make_doc("Owls hunt."):
        assert tokens._.mrs_graph is None


def test_merging_keeps_the_characters_or_asks_to_parse_again(mrs_nlp):
    doc = mrs_nlp("New York never sleeps. Owls hunt.")
    before = doc._.mrs_graph
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    assert doc._.mrs_graph == before
    assert {node.span.text for node in find(doc._.mrs_graph, "named")} == {"New York"}
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[3:5])
    with pytest.raises(StaleAnnotationError, match="parse the Doc again"):
        _ = doc._.mrs_graph


def test_whitespace_is_invisible(mrs_nlp):
    spaced, plain = mrs_nlp("Owls\n hunt\xa0 mice.\n\n"), mrs_nlp("Owls hunt mice.")
    assert graph_of(spaced) == graph_of(plain)
    assert_every_format_reads_back(spaced._.mrs_graph)


def test_an_empty_text_has_an_empty_graph(mrs_nlp):
    graphs = [doc._.mrs_graph for doc in mrs_nlp.pipe(["", " ", "Go.", ""])]
    assert [len(graph.tops) for graph in graphs] == [0, 0, 1, 0]
    for graph in graphs[:2]:
        assert (graph.to_dmrs().nodes, graph.to_mrs().rels, graph.to_eds().nodes) == ([], [], [])
        assert penman.decode(graph.to_penman()).edges() == []


@pytest.mark.parametrize(
    "names", [["genparser", "mrs_parser"], ["mrs_parser", "genparser"]], ids="-".join
)
def test_the_components_work_in_either_order(nlp, mrs_nlp, names):
    both = spacy.blank("en")
    for name in names:
        both.add_pipe(name, source=nlp if name == "genparser" else mrs_nlp)
    text = "Owls  hunt mice. They hide.\n"
    assert graph_of(both(text)) == graph_of(mrs_nlp(text))
    assert both(text)._.log_prob == nlp(text)._.log_prob


def test_an_endless_sentence_is_parsed_in_bounded_pieces(mrs_nlp, monkeypatch):
    network, lengths = mrs_nlp.get_pipe("mrs_parser").network, []
    parse = network.parse
    monkeypatch.setattr(network, "parse", lambda s, v: lengths.extend(map(len, s)) or parse(s, v))
    before, doc = mrs_nlp.pipe([AWKWARD, "owls hunt small mice , " * 400])
    graph = doc._.mrs_graph
    assert (max(lengths), len(graph.tops)) == (125, 1)
    assert (graph.parsed_in_pieces, before._.mrs_graph.parsed_in_pieces) == (True, False)
    covered = {token.i for node in graph.nodes if node.span for token in node.span}
    assert covered >= {token.i for token in doc if not token.is_punct}
    assert len(penman.decode(graph.to_penman()).instances()) == len(graph.nodes)
    assert_same_analysis(before, mrs_nlp(AWKWARD))


def test_a_graph_in_pieces_is_well_formed(mrs_nlp, monkeypatch):
    monkeypatch.setattr(mrs_nlp.get_pipe("mrs_parser"), "max_length", 4)
    assert_well_formed(mrs_nlp(AWKWARD)._.mrs_graph)


@pytest.mark.parametrize("text", [AWKWARD, 'The zorbs_x of O"Hara\\ saw f(x)<3 & <b>#1</b>.'])
def test_awkward_text_reads_back_in_every_format(mrs_nlp, text):
    assert_every_format_reads_back(mrs_nlp(text)._.mrs_graph)


@settings(max_examples=60)
@given(
    st.lists(st.text(max_size=4) | st.sampled_from([" the ", " Mr. ", " saw ", " "]), max_size=8)
)
def test_any_text_gets_a_well_formed_graph_that_can_be_written(mrs_nlp, parts):
    doc = mrs_nlp("Go " + "".join(parts))
    graph = next(doc.sents)._.mrs_graph
    assert_well_formed(graph)
    assert_every_format_reads_back(graph)


def test_pydelphin_reads_our_penman(mrs_nlp):
    graph = mrs_nlp("Kim did not see the old dog.")._.mrs_graph
    read = dmrspenman.decode(graph.to_penman())
    links = {(read[e.start].predicate, e.role, e.post, read[e.end].predicate) for e in read.links}
    assert links == {(e.source.predicate, e.role, e.post, e.target.predicate) for e in graph.edges}


def test_penman_keeps_unconnected_nodes():
    nodes = [Predication(name, 0, 1) for name in "abc"]
    graph = Graph("eds", [SentenceGraph("x", Structure("eds", nodes, [Link(2, 1, "ARG1")], 0))])
    assert sorted(edge.role for edge in penman.decode(graph.to_penman()).edges()) == [
        ":ARG1",
        ":unconnected",
    ]


def test_the_top_is_not_taken_for_a_like_node():
    nodes = [Predication("_go_v_1", i, i + 1, None, Sort("e")) for i in range(2)]
    structure = Structure("dmrs", nodes, [Link(1, 0, "ARG1", "H")], 1, 1)
    mrs = Graph("dmrs", [SentenceGraph("ab", structure)]).to_mrs()
    assert {constraint.hi: constraint.lo for constraint in mrs.hcons}[mrs.top] == mrs.rels[1].label


def test_arguments_takes_a_node_from_another_read_and_no_stranger(mrs_nlp):
    doc = mrs_nlp("Owls hunt. Mice hide.")
    first, second = (sentence._.mrs_graph for sentence in doc.sents)
    assert doc._.mrs_graph.arguments(second.tops[0])["ARG1"].span.text == "Mice"
    with pytest.raises(UsageError, match="not of this graph"):
        first.arguments(second.tops[0])


@pytest.mark.parametrize(
    ("text", "predicates"),
    [("Kim outran Lee.", {"_out-_a_1", "_run_v_1"}), ("They will found a city.", {"_found_v_1"})],
)
def test_a_lemma_is_that_of_the_whole_word_as_it_is_used(mrs_nlp, text, predicates):
    assert predicates <= {node.predicate for node in mrs_nlp(text)._.mrs_graph.nodes}


@pytest.mark.parametrize("name", ["mrsjson", "dmrsjson", "edsjson"])
def test_json_formats_hold_the_sentence(mrs_nlp, name):
    [item] = json.loads("".join(writing.write([mrs_nlp('Say "no".')._.mrs_graph], name)))
    assert item["surface"].replace("”", '"') == 'Say "no".'
