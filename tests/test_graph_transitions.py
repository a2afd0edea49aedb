"""The graph oracle and repair, on arbitrary graphs."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_well_formed
from toy_graphs import make_graph

from spacy_genparse.semantics import Graph
from spacy_genparse.semantics.anchors import find_anchors
from spacy_genparse.semantics.graph import SentenceGraph
from spacy_genparse.semantics.repair import Alternatives, repair
from spacy_genparse.semantics.structure import Link, Predication, Sort, Structure
from spacy_genparse.semantics.transitions import Kind, State, oracle, order_nodes

ROLES = ["ARG1", "ARG2", "MOD", "RSTR"]
RELATIONS = [("RSTR", "H"), ("MOD", "EQ")]
RELATIONS += [(role, post) for role in ROLES[:2] for post in ("EQ", "NEQ", "H", "HEQ")]


@st.composite
def structures(draw):
    kinds = ["e", *draw(st.lists(st.sampled_from(["e", "x", None]), max_size=8))]
    nodes = []
    for number, kind in enumerate(kinds):
        start = draw(st.integers(-1, 4))
        end = -1 if start < 0 else draw(st.integers(start + 1, 5))
        nodes.append(Predication(f"p{number}", start, end, None, Sort(kind)))
    ends = st.integers(0, len(nodes) - 1)
    drawn = draw(st.lists(st.tuples(ends, ends, st.sampled_from(RELATIONS)), max_size=14))
    return Structure("dmrs", nodes, [Link(s, t, *relation) for s, t, relation in drawn], 0, 0)


def undirected(links):
    return Counter((*sorted(link[:2]), "MOD") if link.role == "MOD" else link for link in links)


def ordered(structure, order):
    starts = [max(node.start, 0) for node in structure.nodes]
    return structure.reordered(order_nodes(structure, starts, order))


def mend(structure):
    size = len(structure.nodes)
    scores = np.random.default_rng(0).random((size, len(ROLES), size))
    post = lambda _, role, __: "EQ" if role == "MOD" else "NEQ"  # noqa: E731
    return repair(structure, Alternatives(ROLES, lambda: scores, post, [Sort("x")] * size))


@pytest.mark.parametrize("order", ["monotone", "in-order"])
@given(structures())
def test_the_oracle_rebuilds_any_graph(order, structure):
    size = len(structure.nodes)
    structure = ordered(structure, order)
    state = State()
    for action in oracle(structure):
        state.apply(action)
    assert (state.generated, state.stack, state.buffer, state.top) == (
        size,
        [],
        None,
        structure.top,
    )
    assert undirected(state.links) == undirected(a for a in structure.links if a.source != a.target)


@given(structures())
def test_cross_arcs_are_used_only_if_links_cross(structure):
    spans = [sorted(link[:2]) for link in structure.links]
    crosses = any(a < c < b < d for a, b in spans for c, d in spans)
    assert any(action.depth for action in oracle(structure)) == crosses


def test_the_actions_for_control():
    nodes = [Predication(name, i, i + 1) for i, name in enumerate(["she", "want", "go"])]
    links = [Link(1, 0, "ARG1"), Link(1, 2, "ARG2"), Link(2, 0, "ARG1")]
    names = [Kind(action.kind).name for action in oracle(Structure("eds", nodes, links, 1))]
    assert names == "SHIFT SHIFT LEFT ROOT SHIFT RIGHT REDUCE LEFT REDUCE END REDUCE".split()


@given(structures())
def test_the_orders(structure):
    starts = [max(node.start, 0) for node in ordered(structure, "monotone").nodes]
    assert starts == sorted(starts)
    assert sorted(ordered(structure, "in-order").nodes) == sorted(structure.nodes)


@given(structures())
def test_an_anchor_lies_in_its_span(structure):
    for node, anchor in zip(structure.nodes, find_anchors(structure), strict=True):
        assert anchor in (range(5) if node.start < 0 else range(node.start, node.end))


def test_phrasal_nodes_are_anchored_at_their_arguments():
    spans = {
        "udef_q": (0, 3),
        "_old_a_1": (0, 1),
        "compound": (1, 3),
        "_dog_n_1": (1, 2),
        "_owner_n_1": (2, 3),
    }
    nodes = [Predication(name, *span) for name, span in spans.items()]
    links = [Link(0, 4, "RSTR"), Link(1, 4, "ARG1"), Link(2, 4, "ARG1"), Link(2, 3, "ARG2")]
    assert find_anchors(Structure("dmrs", nodes, links)) == [2, 0, 1, 1, 2]


@given(structures())
def test_any_draft_is_made_well_formed(structure):
    mended = mend(structure)
    assert_well_formed(Graph("dmrs", [SentenceGraph("abcde", mended)]))
    assert {n.predicate for n in structure.nodes if n.sort.type} <= {
        n.predicate for n in mended.nodes
    }


@pytest.mark.parametrize("seed", range(10))
def test_a_well_formed_graph_is_left_as_it_is(seed):
    def content(s):
        return sorted(s.nodes), sorted((s.nodes[a], s.nodes[b], *rest) for a, b, *rest in s.links)

    structure = make_graph(random.Random(seed)).structure
    assert content(mend(structure)) == content(structure)


@pytest.mark.parametrize(
    ("frame", "post", "target", "expected"),
    [
        ("ARG1:h", "NEQ", "e", "H"),
        ("ARG1:x", "NEQ", "e", None),
        ("ARG1:h ARG1:x", "NEQ", "e", "NEQ"),
        ("ARG1:x", "HEQ", "x", "NEQ"),
    ],
)
def test_an_argument_is_of_the_type_that_the_frame_has(frame, post, target, expected):
    nodes = [Predication("a", 0, 1, None, Sort("e")), Predication("b", 1, 2, None, Sort(target))]
    draft = Structure("dmrs", nodes, [Link(0, 1, "ARG1", post)], 0, 0)
    none = Alternatives(["ARG1"], lambda: np.full((2, 1, 2), -np.inf), None, [])
    links = repair(draft, none, {"a": frame}).links
    assert next((link.post for link in links if link.role == "ARG1"), None) == expected
