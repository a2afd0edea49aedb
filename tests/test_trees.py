"""The oracle, lifting and retokenising, on arbitrary trees."""

from itertools import accumulate, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_genparse.dependency.arc_hybrid import Action, from_positions, oracle
from spacy_genparse.dependency.pseudo_projective import Relation, crossing_arcs, lift, lower
from spacy_genparse.dependency.retokenize import retokenize
from spacy_genparse.dependency.trees import Tree, find_fault


@st.composite
def trees(draw):
    order = draw(st.permutations(range(draw(st.integers(1, 9)))))
    heads = {word: order[draw(st.integers(0, max(0, i - 1)))] for i, word in enumerate(order)}
    return [heads[word] for word in sorted(heads)]


def ancestors(heads, word):
    return [word] if heads[word] == word else [word, *ancestors(heads, heads[word])]


@pytest.mark.parametrize(
    ("heads", "fault"),
    [
        ([0, 1], (1, "the sentence has more than one root")),
        ([1, 0], (0, "the sentence has no root")),
        ([0, 2], (1, "the head is outside the sentence")),
        ([0, 2, 3, 1], (1, "the heads form a cycle")),
    ],
)
def test_faults_are_named(heads, fault):
    assert find_fault(heads) == fault


@given(trees())
def test_crossing_arcs_meet_their_definition(heads):
    expected = [
        word
        for word, head in enumerate(heads)
        if any(head not in ancestors(heads, w) for w in range(min(word, head), max(word, head)))
    ]
    assert crossing_arcs(heads) == expected


@given(trees())
def test_lifting_gives_a_projective_tree_and_marks_what_moved(heads):
    lifted, relations = lift(heads, ["x"] * len(heads))
    assert find_fault(lifted) is None
    assert not crossing_arcs(lifted)
    assert (lifted == heads) == (not crossing_arcs(heads))
    for word, relation in enumerate(relations):
        assert lifted[word] in ancestors(heads, heads[word])
        assert bool(relation.lifted_from) == (lifted[word] != heads[word])


@given(trees())
def test_distinct_labels_let_lowering_undo_lifting(heads):
    assert lower(*lift(heads, [str(word) for word in range(len(heads))])) == heads


@given(trees(), st.randoms(use_true_random=False))
def test_lowering_any_labels_leaves_a_tree(heads, rng):
    relations = [
        Relation("ROOT") if head == word else Relation(rng.choice("ab"), rng.choice(["", "a", "b"]))
        for word, head in enumerate(heads)
    ]
    assert find_fault(lower(heads, relations)) is None


@given(trees())
def test_the_oracle_rebuilds_a_projective_tree(heads):
    heads, _ = lift(heads, ["x"] * len(heads))
    stack, buffer, found = [0], 1, {}
    for step in oracle(heads):
        assert (step.top, step.buffer) == (stack[-1], buffer)
        if step.action == Action.SHIFT:
            stack.append(buffer)
            buffer += 1
        else:
            word = stack.pop()
            found[word] = buffer if step.action == Action.LEFT else stack[-1]
    found.update((word, head) for head, word in pairwise(stack))
    assert from_positions([found[word] for word in sorted(found)]) == heads


@given(trees(), st.data())
def test_any_other_tokens_get_a_tree(heads, data):
    count = len(heads)
    words = data.draw(
        st.lists(st.text("a-", min_size=1, max_size=3), min_size=count, max_size=count)
    )
    labels = ["ROOT" if head == word else "x" for word, head in enumerate(heads)]
    gold = Tree(words, heads, labels, ["X"] * count, ["x"] * count)
    gold_spans = list(pairwise([0, *accumulate(map(len, words))]))
    assert retokenize(gold, gold_spans, words, gold_spans) == gold

    text = "".join(words)
    spans = list(pairwise(sorted({0, len(text), *data.draw(st.sets(st.integers(0, len(text))))})))
    tree = retokenize(gold, gold_spans, [text[start:end] for start, end in spans], spans)
    assert find_fault(tree.heads) is None
    assert [label == "ROOT" for label in tree.labels] == [h == w for w, h in enumerate(tree.heads)]
