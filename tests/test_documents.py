"""What the packaged components do to Docs of every shape."""

import math
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spacy
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from spacy.tokens import Doc
from support import assert_is_tree, assert_same_analysis, surprisals, tree_of

from spacy_genparse import StaleAnnotationError
from spacy_genparse.dependency.model import Measures
from spacy_genparse.pipeline.treebanks import sentence_doc

TEXTS = [
    "Everybody wants to meet John.",
    "Owls hunt. Mice hide.",
    "The committee, which met on Tuesday, didn't approve the $3.5 million budget for 2019.",
    "Go.",
    "Mira's zorbling wasn't well-liked.",
]


def test_the_main_example(nlp):
    doc = nlp("Everybody wants to meet John.")
    labels = ["nsubj", "ROOT", "mark", "xcomp", "obj", "punct"]
    assert tree_of(doc) == list(zip([1, 1, 3, 1, 3, 1], labels, strict=True))
    assert [token.pos_ for token in doc] == ["PRON", "VERB", "PART", "VERB", "PROPN", "PUNCT"]
    assert [token.tag_ for token in doc] == ["NN", "VBZ", "TO", "VB", "NNP", "."]


def test_it_parses_the_tokens_of_spacys_tokenizer(nlp):
    doc = nlp("I can't find the well-known e-mail.")
    arcs = {(token.head.text, token.text, token.dep_) for token in doc}
    assert {("find", "ca", "aux"), ("find", "mail", "obj"), ("mail", "known", "amod")} <= arcs


def test_it_prefers_grammatical_sentences(nlp):
    assert nlp("The dogs are here.")._.log_prob > nlp("The dogs is here.")._.log_prob
    assert nlp("She has gone.")._.log_prob > nlp("Gone has she.")._.log_prob


def test_a_docs_log_probability_sums_independent_sentences(nlp):
    doc = nlp("Owls hunt. Mice hide.")
    assert doc._.log_prob == approx(sum(sentence._.log_prob for sentence in doc.sents))
    assert_same_analysis(doc[3:], nlp("Mice hide."))


def test_earlier_tags_are_kept_and_do_not_reach_the_model(nlp):
    doc = nlp.make_doc("Owls hunt mice.")
    doc[0].pos_, doc[1].tag_ = "X", "mine"
    doc, plain = nlp(doc), nlp("Owls hunt mice.")
    assert (doc[0].pos_, doc[1].tag_, doc[3].pos_) == ("X", "mine", "PUNCT")
    assert (tree_of(doc), surprisals(doc)) == (tree_of(plain), surprisals(plain))


def test_preset_boundaries_are_kept(each_nlp):
    doc = each_nlp.make_doc("Owls hunt mice hide. Cats sleep. Dogs bark.")
    doc[2].is_sent_start, doc[5].is_sent_start = True, False
    sentences = list(each_nlp(doc).sents)
    assert [s.text for s in sentences] == ["Owls hunt", "mice hide. Cats sleep.", "Dogs bark."]
    for sentence in sentences:
        alone = sentence_doc(each_nlp.vocab, [token.text for token in sentence])
        assert_same_analysis(sentence, each_nlp(alone))


def test_it_follows_a_sentencizer():
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer", config={"punct_chars": [";"]})
    nlp.add_pipe("genparser")
    assert [s.text for s in nlp("Go. Now; or stay").sents] == ["Go. Now;", "or stay"]


def test_parsing_twice_changes_nothing(each_nlp):
    for text in TEXTS:
        assert_same_analysis(each_nlp(each_nlp(text)), each_nlp(text))


@pytest.mark.parametrize("text", ["Owls\n hunt  mice.\n\n", "\n Owls\thunt\xa0mice."])
def test_whitespace_is_invisible(nlp, parser, text):
    doc, plain = nlp(text), nlp("Owls hunt mice.")
    words = [token for token in doc if not token.is_space]
    assert doc.text == text
    assert [(t.head.text, t.dep_) for t in words] == [(t.head.text, t.dep_) for t in plain]
    assert surprisals(words) == surprisals(plain)
    assert doc._.log_prob == plain._.log_prob
    assert_is_tree(doc)

    measures, probs, [best] = parser.measures(doc), parser.head_probs(doc), parser.n_best(doc, 1)
    assert best.heads == [token.head.i for token in doc]
    assert probs.sum(axis=1) == approx(1)
    assert [measures[token.i] for token in words] == parser.measures(plain)
    for token in doc:
        if token.is_space:
            assert abs(token.head.i - token.i) == 1
            assert (token._.surprisal, measures[token.i]) == (0, Measures())
            assert probs[token.i, token.head.i] == 1


def test_empty_texts_keep_their_places(nlp, parser):
    results = list(nlp.pipe([("", 0), (" ", 1), ("Go.", 2), ("", 3)], as_tuples=True))
    assert [(doc.text, i) for doc, i in results] == [("", 0), (" ", 1), ("Go.", 2), ("", 3)]
    assert [len(doc._.dependency_arcs) for doc, _ in results] == [0, 1, 2, 0]
    assert [doc._.log_prob == 0 for doc, _ in results] == [True, True, False, True]
    for doc, _ in results:
        assert len(parser.measures(doc)) == len(parser.head_probs(doc)) == len(doc)
        assert len(parser.n_best(doc, 1)) == bool(len(doc))


def test_a_result_does_not_depend_on_the_batch(each_nlp):
    for doc, text in zip(each_nlp.pipe(TEXTS * 3), TEXTS * 3, strict=True):
        assert_same_analysis(doc, each_nlp(text))


def test_threads_may_share_a_new_pipeline(each_nlp):
    shared = spacy.blank("en")
    shared.add_pipe(*each_nlp.pipe_names)
    with ThreadPoolExecutor(4) as pool:
        docs = list(pool.map(shared, TEXTS * 8))
    for doc, expected in zip(docs, each_nlp.pipe(TEXTS * 8), strict=True):
        assert_same_analysis(doc, expected)


@pytest.mark.parametrize(
    ("fancy", "plain"),
    [
        ("She said “I don’t know.” It’s Mira’s.", "She said \"I don't know.\" It's Mira's."),
        ("He said ‘no’ twice…", "He said 'no' twice..."),
        (unicodedata.normalize("NFD", "José’s café shut."), "José's café shut."),
        (unicodedata.normalize("NFD", "A naïve fiancée!"), "A naïve fiancée!"),
    ],
)
def test_typography_changes_nothing(each_nlp, fancy, plain):
    doc = each_nlp(fancy)
    assert doc.text == fancy
    assert_same_analysis(doc, each_nlp(plain))


@settings(max_examples=60)
@given(
    st.lists(st.text(max_size=5) | st.sampled_from([" ", "\n\n", ".", '"', "the "]), max_size=12)
)
def test_any_text_gets_trees_and_probabilities(nlp, parts):
    doc = nlp("".join(parts))
    assert doc.text == "".join(parts)
    for sentence in doc.sents if len(doc) else []:
        assert_is_tree(sentence)
    assert all(0 <= bits < math.inf for bits in surprisals(doc))
    assert -math.inf < doc._.log_prob <= 0


def test_an_endless_sentence_is_parsed_in_bounded_pieces(nlp, parser, monkeypatch):
    shapes = []
    parse = parser.network.parse

    def recording(sentences, *arguments, **options):
        shapes.append((len(sentences), max(map(len, sentences))))
        return parse(sentences, *arguments, **options)

    monkeypatch.setattr(parser.network, "parse", recording)
    before, doc, after = nlp.pipe([TEXTS[0], "owls hunt the small mice " * 400, TEXTS[2]])
    assert max(longest for _, longest in shapes) == parser.max_length
    assert max(count * longest for count, longest in shapes) <= parser.batch_words
    [sentence] = doc.sents
    assert_is_tree(sentence)
    assert (sentence._.parsed_in_pieces, before[:]._.parsed_in_pieces) == (True, False)
    assert all(bits > 0 for bits in surprisals(doc))
    assert_same_analysis(before, nlp(TEXTS[0]))
    assert_same_analysis(after, nlp(TEXTS[2]))


def test_the_methods_agree_on_a_sentence_in_pieces(nlp, parser, monkeypatch):
    whole = nlp(TEXTS[2])
    monkeypatch.setattr(parser, "max_length", 7)
    doc = nlp(TEXTS[2])
    assert surprisals(doc)[:7] == approx(surprisals(whole)[:7], abs=1e-3)
    assert [row.surprisal for row in parser.measures(doc)] == approx(surprisals(doc), abs=1e-3)
    total = sum(surprisals(doc)) + doc[:]._.end_surprisal
    assert doc._.log_prob == approx(-total * math.log(2))
    trees = parser.n_best(doc, 30)
    assert trees[0].heads == [token.head.i for token in doc]
    assert len({tuple(tree.heads) for tree in trees}) == 30
    assert [t.log_prob for t in parser.n_best(doc, 5)] == [t.log_prob for t in trees[:5]]
    probs = parser.head_probs(doc)
    assert np.append(probs.sum(axis=1), probs.trace()) == approx(1)


def test_results_follow_their_sentence_into_other_docs(nlp):
    doc = nlp("Owls hunt. Mice hide.")
    alone = doc[3:].as_doc(copy_user_data=True)
    joined = Doc.from_docs([nlp("Cats sleep all day."), doc])
    for mice in alone[:], joined[-3:]:
        assert surprisals(mice) == surprisals(doc[3:])
        assert mice._.log_prob == doc[3:]._.log_prob
        assert [dependent.text for _, dependent, _ in mice._.dependency_arcs] == [
            "Mice",
            "hide",
            ".",
        ]
    assert alone._.log_prob == doc[3:]._.log_prob
    assert joined._.log_prob == approx(nlp("Cats sleep all day.")._.log_prob + doc._.log_prob)


def test_only_whole_parsed_sentences_have_results(nlp):
    doc = nlp("Owls hunt. Mice hide.")
    for span in doc[:2], doc[1:4], doc[:], doc[2:2], nlp.make_doc("Owls hunt.")[:]:
        assert (span._.log_prob, span._.end_surprisal, span._.dependency_arcs) == (None,) * 3
    unparsed = nlp.make_doc("Owls hunt.")
    assert (unparsed._.log_prob, unparsed._.dependency_arcs, unparsed[0]._.surprisal) == (None,) * 3


def test_a_merged_token_has_the_sum_of_its_words(nlp):
    doc = nlp("New York never sleeps.")
    before, log_prob = surprisals(doc), doc._.log_prob
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    assert surprisals(doc) == approx([before[0] + before[1], *before[2:]])
    assert doc._.log_prob == log_prob
    assert doc._.dependency_arcs[0] == (doc[2], doc[0], "nsubj")


def test_a_split_token_must_be_parsed_again(nlp):
    doc = nlp("NewYork never sleeps.")
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[0], ["New", "York"], [(doc[0], 1), doc[2]], {"DEP": ["dep", "nsubj"]})
    for token in doc[:2]:
        with pytest.raises(StaleAnnotationError, match="parse the Doc again"):
            _ = token._.surprisal
    assert nlp(doc)[0]._.surprisal > 0


def test_a_merge_across_sentences_must_be_parsed_again(nlp):
    doc = nlp("Owls hunt. Mice hide.")
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[2:4])
    with pytest.raises(StaleAnnotationError, match="parse the Doc again"):
        _ = doc._.log_prob


def test_a_sentence_never_gets_the_results_of_another_of_its_length(nlp):
    mice = nlp("Owls hunt. Mice hide.")[3:].as_doc(copy_user_data=True)
    cats = nlp("Cats play.")
    assert surprisals(Doc.from_docs([cats, mice])[:3]) == surprisals(cats)
    assert Doc.from_docs([nlp.make_doc("Cats play."), mice])[0]._.surprisal is None


def test_a_merge_in_a_long_sentence_is_noticed(nlp):
    doc = nlp("owls hunt mice " * 80)
    before = surprisals(doc)
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    assert surprisals(doc) == approx([before[0] + before[1], *before[2:]])


def test_it_works_in_inference_mode(nlp, parser):
    with torch.inference_mode():
        probs = parser.head_probs(nlp(TEXTS[0]))
    assert probs == approx(parser.head_probs(nlp(TEXTS[0])))
