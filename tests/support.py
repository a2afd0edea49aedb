"""What several test modules share."""

import subprocess
import sys

import pytest
from delphin import scope
from delphin.mrs import is_well_formed
from pytest import approx

from spacy_genparse.dependency.trees import find_fault

each_component = pytest.mark.parametrize("name", ["genparser", "mrs_parser"])


def tree_of(tokens):
    """Heads count from the first token."""
    return [(token.head.i - tokens[0].i, token.dep_) for token in tokens]


def surprisals(tokens):
    return [token._.surprisal for token in tokens]


def assert_same_analysis(first, second):
    assert graph_of(first) == graph_of(second)
    assert [t.is_sent_start for t in first][1:] == [t.is_sent_start for t in second][1:]
    assert tree_of(first) == tree_of(second)
    assert [token.tag_ for token in first] == [token.tag_ for token in second]
    # Single-precision sums round differently in batches of different shapes.
    assert surprisals(first) == approx(surprisals(second), abs=1e-3)


def assert_is_tree(sentence):
    assert find_fault([head for head, _ in tree_of(sentence)]) is None
    assert [token.dep_ == "ROOT" for token in sentence] == [t.head == t for t in sentence]
    assert all(token.dep_ for token in sentence)


def run_python(*arguments, **options):
    """Run a new process, which must succeed, and return its output."""
    command = [sys.executable, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def conllu_text(block):
    """CoNLL-U from lines of "id form head deprel [misc]"; other lines stay as they are."""
    lines = []
    for line in (line.strip() for line in block.strip().splitlines()):
        if len(parts := line.split()) in (4, 5) and not line.startswith("#"):
            number, form, head, label, misc = [*parts, "_"][:5]
            line = "\t".join([number, form, "_", "_", "_", "_", head, label, "_", misc])
        lines.append(line)
    return "\n".join(lines) + "\n\n"


def graph_of(tokens):
    """What a graph says, with spans in words from the first token; None if there is none."""
    if (graph := tokens._.mrs_graph) is None:
        return None
    words = [token.i for token in tokens if not token.is_space]

    def describe(node):
        span = node.span and (words.index(node.span.start), words.index(node.span.end - 1))
        return node.predicate, span, node.constant, node.type, node.properties

    edges = [(describe(e.source), e.role, e.post, describe(e.target)) for e in graph.edges]
    return [list(map(describe, nodes)) for nodes in (graph.nodes, graph.tops, graph.indexes)], edges


def assert_well_formed(graph):
    """PyDelphin's conditions, a free top, one edge a role, and one quantifier an instance."""
    mrs = graph.to_mrs()
    assert is_well_formed(mrs)
    assert all(scope.representatives(mrs).values())
    [top] = [constraint.lo for constraint in mrs.hcons if constraint.hi == mrs.top]
    assert [constraint.lo for constraint in mrs.hcons].count(top) == 1
    assert all(top not in relation.args.values() for relation in mrs.rels)
    roles = [(edge.source, edge.role) for edge in graph.edges if edge.role != "MOD"]
    assert len(set(roles)) == len(roles)
    bound = sorted(edge.target.id for edge in graph.edges if edge.role == "RSTR")
    assert bound == [node.id for node in graph.nodes if node.type == "x"]
