"""What holds for every model of genparser, checked on a small one and on the packaged one."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from pytest import approx
from support import assert_is_tree, surprisals, tree_of

from spacy_genparse import END_OF_SENTENCE, UNKNOWN_WORD, UsageError
from spacy_genparse.dependency.trees import find_fault
from spacy_genparse.pipeline.treebanks import sentence_doc

SENTENCES = [
    "The owl sees the cats near the old farmer .",
    "The zorbs follow THE goat of the Dog",
    "/ / Weather today .",
    "owl",
]
each_sentence = pytest.mark.parametrize("words", [s.split() for s in SENTENCES], ids=SENTENCES)


@pytest.fixture(params=["toy_nlp", "nlp"])
def pipeline(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def model(pipeline):
    return pipeline.get_pipe("genparser")


@pytest.fixture(params=[True, False], ids=["lookahead", "generative"])
def either_mode(request, model, monkeypatch):
    monkeypatch.setattr(model, "lookahead", request.param)


@pytest.fixture
def parse(pipeline):
    return lambda words: pipeline(sentence_doc(pipeline.vocab, list(words)))[:]


@each_sentence
@pytest.mark.usefixtures("either_mode")
def test_a_tree_has_one_root_and_no_cycle(parse, words):
    sentence = parse(words)
    assert_is_tree(sentence)
    arcs = [(None if t.dep_ == "ROOT" else t.head, t, t.dep_) for t in sentence]
    assert sentence._.dependency_arcs == sentence.doc._.dependency_arcs == arcs


@each_sentence
def test_the_parts_sum_to_the_log_probability(parse, words):
    sentence = parse(words)
    parts = [*surprisals(sentence), sentence._.end_surprisal]
    assert all(0 < bits < math.inf for bits in parts)
    assert -sum(parts) * math.log(2) == approx(sentence._.log_prob)


@each_sentence
def test_surprisal_is_the_same_without_lookahead(parse, model, words, monkeypatch):
    with_lookahead = surprisals(parse(words))
    monkeypatch.setattr(model, "lookahead", False)
    assert surprisals(parse(words)) == with_lookahead


def test_later_words_change_no_earlier_value(parse, model):
    first = parse("The owl sees the cats near the farmer .".split())
    second = parse("The owl sees ! zorbling".split())
    assert surprisals(first)[:3] == approx(surprisals(second)[:3], abs=1e-4)
    for one, other in zip(model.measures(first)[:3], model.measures(second)[:3], strict=True):
        assert vars(one) == approx(vars(other), abs=1e-4)


@each_sentence
def test_the_next_word_distribution_sums_to_one_and_gives_the_surprisal(parse, model, words):
    sentence = parse(words)
    state = model.prefix()
    bits = [*surprisals(sentence), sentence._.end_surprisal]
    for word, surprisal in zip([*words, END_OF_SENTENCE], bits, strict=True):
        ranked = state.next_words()
        probs = dict(ranked)
        assert len(probs) == len(ranked)
        assert math.fsum(probs.values()) == approx(1)
        assert list(probs.values()) == sorted(probs.values(), reverse=True)
        assert state.next_words(3) == ranked[:3]
        if word in probs:
            assert -math.log2(probs[word]) == approx(surprisal, abs=1e-3)
        else:
            assert -math.log2(probs[UNKNOWN_WORD]) < surprisal
        longer = state.extend(word)
        assert (state.log_prob - longer.log_prob) / math.log(2) == approx(surprisal, abs=1e-3)
        state = longer
    assert state.next_words() == []


def test_the_markers_extend_a_prefix_with_their_own_probability(model):
    state = model.prefix(["The", "owl"])
    for marker in END_OF_SENTENCE, UNKNOWN_WORD:
        step = state.extend(marker).log_prob - state.log_prob
        assert step == approx(math.log(dict(state.next_words())[marker]), abs=1e-4)
    assert END_OF_SENTENCE not in dict(model.prefix().next_words())


def test_a_prefix_never_changes(model):
    state = model.prefix(["The", "owl"])
    before = state.words, state.log_prob, state.arcs, state.next_words(5)
    first = state.extend("sees")
    state.extend("of").extend("the")
    assert (state.words, state.log_prob, state.arcs, state.next_words(5)) == before
    assert first.next_words(5) == model.prefix(["The", "owl", "sees"]).next_words(5)


def test_extending_a_prefix_encodes_only_the_new_word(model):
    state = model.prefix("The owl sees the".split())
    lengths = []
    encoder = model.network.generator.encoder
    with encoder.register_forward_pre_hook(lambda _, inputs: lengths.append(inputs[0].shape[1])):
        state.extend("cat")
    assert lengths == [1]


@each_sentence
def test_a_finished_prefix_has_the_generative_tree(parse, model, words, monkeypatch):
    monkeypatch.setattr(model, "lookahead", False)
    arcs = model.prefix([*words, END_OF_SENTENCE]).arcs
    assert [(arc.head, arc.label) for arc in arcs] == tree_of(parse(words))


def test_the_arcs_of_a_prefix_join_its_own_words(model):
    words = "The old owl sees the cats".split()
    for length in range(len(words) + 1):
        arcs = model.prefix(words[:length]).arcs
        assert all(0 <= arc.head < length and arc.head != arc.dependent for arc in arcs)
        assert len({arc.dependent for arc in arcs}) == len(arcs)
    assert {(2, 0, "det"), (2, 1, "amod"), (3, 2, "nsubj")} <= set(arcs)


@each_sentence
@pytest.mark.usefixtures("either_mode")
def test_n_best_is_distinct_sorted_and_starts_with_the_docs_tree(parse, model, words):
    sentence = parse(words)
    trees = model.n_best(sentence, 12)
    assert len({tuple(tree.heads) for tree in trees}) == (12 if len(words) > 1 else 1)
    assert list(zip(trees[0].heads, trees[0].labels, strict=True)) == tree_of(sentence)
    assert all(find_fault(tree.heads) is None for tree in trees)
    log_probs = [tree.log_prob for tree in trees]
    assert log_probs == sorted(log_probs, reverse=True)
    assert sum(map(math.exp, log_probs)) <= 1 + 1e-9
    assert model.n_best(sentence, 4) == trees[:4]


@pytest.mark.usefixtures("either_mode")
def test_the_trees_of_two_words_are_the_whole_posterior(parse, model):
    sentence = parse(["owl", "cat"])
    by_root = {tree.heads[0]: math.exp(tree.log_prob) for tree in model.n_best(sentence, 9)}
    assert model.head_probs(sentence) == approx(np.array([[by_root[0], by_root[1]]] * 2))
    assert sum(by_root.values()) == approx(1)


@each_sentence
@pytest.mark.usefixtures("either_mode")
def test_head_probs_are_distributions_with_one_root(parse, model, words):
    probs = model.head_probs(parse(words))
    assert probs.shape == (len(words), len(words))
    assert probs.min() >= 0
    assert probs.sum(axis=1) == approx(1)
    assert probs.trace() == approx(1)


@each_sentence
def test_measures_agree_with_the_prefix(parse, model, words):
    sentence = parse(words)
    measures = model.measures(sentence)
    assert [row.surprisal for row in measures] == approx(surprisals(sentence), abs=1e-3)
    for position, row in enumerate(measures):
        probs = dict(model.prefix(words[:position]).next_words())
        entropy = -sum(p * math.log2(p) for p in probs.values())
        assert row.next_word_entropy == approx(entropy, abs=1e-3)
        assert row.unknown == (words[position] not in probs)
        assert row.syntactic_surprisal + row.lexical_surprisal == approx(row.surprisal)
        assert min(row.syntactic_surprisal, row.lexical_surprisal) >= 0


def test_syntactic_surprisal_is_that_of_the_part_of_speech(parse, model):
    vocabulary = model.network.vocabulary
    # No unknown word is a determiner in the toy treebank, and very few are in English.
    total = sum(
        p
        for word, p in model.prefix(["The", "owl", "sees"]).next_words()
        if isinstance(word, str) and vocabulary.part_of_speech(word) == "DET"
    )
    row = model.measures(parse("The owl sees the".split()))[3]
    assert row.syntactic_surprisal == approx(-math.log2(total), abs=0.01)


def test_samples_are_parsed_seeded_and_scored_like_any_sentence(parse, model):
    docs = model.sample(4, prefix=["The"], seed=3)
    again = model.sample(4, prefix=["The"], seed=3)
    assert [(d.text, tree_of(d)) for d in docs] == [(d.text, tree_of(d)) for d in again]
    assert len({doc.text for doc in docs}) > 1
    for doc in docs:
        assert doc[0].text == "The"
        assert len(list(doc.sents)) == 1
        assert_is_tree(doc)
        assert doc._.log_prob == approx(parse(t.text for t in doc)._.log_prob, abs=1e-3)


def test_samples_follow_the_next_word_distribution(toy_nlp):
    model = toy_nlp.get_pipe("genparser")
    words = ["The", "owl", "sees"]
    counts = Counter(doc[3].text for doc in model.sample(150, prefix=words, seed=0))
    for word, p in model.prefix(words).next_words(4):
        assert counts[word] / 150 == approx(p, abs=0.1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, doc: model.n_best(doc[:2], -1), "k must be"),
        (lambda model, doc: model.n_best(doc, 1), "2 sentences"),
        (lambda model, doc: model.measures("The owl"), "Span or a Doc"),
        (lambda model, doc: model.prefix("The owl"), "list of words"),
        (lambda model, doc: model.prefix([3]), "string or a marker"),
        (lambda model, doc: model.prefix([END_OF_SENTENCE]), "before its first word"),
        (lambda model, doc: model.prefix(["a", END_OF_SENTENCE, "b"]), "has ended"),
        (lambda model, doc: model.prefix(itertools.repeat("a", 401)), "at most 400"),
        (lambda model, doc: model.prefix().next_words(1.5), "k must be"),
        (lambda model, doc: model.sample(1, prefix=[UNKNOWN_WORD]), "made of strings"),
        (lambda model, doc: model.sample(1, seed=-1), "seed must be"),
    ],
)
def test_misuse_is_explained(toy_nlp, call, message):
    with pytest.raises(UsageError, match=message):
        call(toy_nlp.get_pipe("genparser"), toy_nlp("The owl sees. The cat hunts."))
