"""Categories, rules and dependencies."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy_ccg import TRANSITIVE, VP, leaf, tree

from spacy_genparse import UsageError
from spacy_genparse.ccg import Derivation
from spacy_genparse.ccg.category import atom, functor, parse_category
from spacy_genparse.ccg.rules import combine, explain
from spacy_genparse.ccg.scoring import score_derivations
from spacy_genparse.ccg.splitting import split_words

RAISED, ADVERB = r"S/(S\NP)", r"(S\NP)\(S\NP)"
TO_GO = r"to (S[to]\NP)/(S[b]\NP)", r"go S[b]\NP"

categories = st.recursive(
    st.builds(atom, st.sampled_from(["S", "NP", ","]), st.sampled_from([None, "dcl"])),
    lambda parts: st.builds(functor, parts, st.sampled_from("/\\"), parts),
    max_leaves=8,
)


def facts(derivation):
    words = derivation.words
    return {f"{words[d.head]}.{d.slot}:{words[d.argument]}" for d in derivation.dependencies}


@given(categories)
def test_a_category_reads_back_with_any_brackets(category):
    doubled = category.text.replace("(", "((").replace(")", "))")
    assert parse_category(category.text) == parse_category(f"({doubled})") == category


@pytest.mark.parametrize("text", ["", "S/", "/S", "(S", "S)", "S(NP)", "S[", "()", "S//N", "S N"])
def test_a_malformed_category_is_refused(text):
    with pytest.raises(UsageError, match="malformed"):
        parse_category(text)


def test_a_huge_category_is_refused_and_deep_brackets_are_not():
    with pytest.raises(UsageError, match="over 100 atoms"):
        parse_category("S" + "/S" * 5000)
    assert parse_category("(" * 5000 + "S" + ")" * 5000) == atom("S")


@pytest.mark.parametrize(
    ("left", "right", "rule", "result"),
    [
        ("NP[nb]/N", "N", "fa", "NP"),
        ("NP[nb]", VP, "ba", "S[dcl]"),
        (r"S[dcl]\NP[thr]", ADVERB, "ba", r"S[dcl]\NP[thr]"),
        (r"S[X]/(S[X]\NP)", TRANSITIVE, "fc", "S[dcl]/NP"),
        (r"S\S", r"S\S", "bc", r"S\S"),
        ("S/S", VP, "fx", VP),
        (TRANSITIVE, ADVERB, "bx", TRANSITIVE),
        (r"(S[dcl]\NP)/(S[b]\NP)", r"((S[b]\NP)/PP)/NP", "gfc", r"((S[dcl]\NP)/PP)/NP"),
        (r"((S[b]\NP)/PP)/NP", ADVERB, "gbx", r"((S[b]\NP)/PP)/NP"),
        ("conj", "NP", "conj", r"NP\NP"),
        (",", VP, "conj", VP + "[conj]"),
        (VP, VP + "[conj]", "ba", VP),
        ("NP", "RRB", "rp", "NP"),
    ],
)
def test_rules(left, right, rule, result):
    found = combine(parse_category(left), parse_category(right))
    assert (rule, result) in [(c.rule, c.result.text) for c in found]
    assert explain(result, left, right).rule == rule


@pytest.mark.parametrize(
    ("left", "right"), [("S[em]/S[dcl]", "S[q]"), ("N", "NP/N"), ("NP[thr]", r"S\NP[expl]")]
)
def test_what_does_not_combine(left, right):
    assert not list(combine(parse_category(left), parse_category(right)))


def test_the_slides_relative_clause():
    clause = (RAISED, "John NP"), r"likes (S\NP)/NP"
    derivation = tree((("the NP/N", "books N"), (r"which (NP\NP)/(S/NP)", clause)))
    assert set(derivation.dependencies) == {
        (0, "NP/N", 1, 1),
        (4, r"(S\NP)/NP", 1, 3),
        (2, r"(NP\NP)/(S/NP)", 2, 4),
        (2, r"(NP\NP)/(S/NP)", 1, 1),
        (4, r"(S\NP)/NP", 2, 1),
    }


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (
            ("Kim NP", (r"seems (S[dcl]\NP)/(S[to]\NP)", TO_GO)),
            "seems.1:Kim seems.2:to to.1:Kim to.2:go go.1:Kim",
        ),
        *(
            (
                ("Kim NP", ((rf"{verb} ((S[dcl]\NP)/(S[to]\NP))/NP", "Lee NP"), TO_GO)),
                f"{verb}.1:Kim {verb}.2:to {verb}.3:Lee to.1:{who} to.2:go go.1:{who}",
            )
            for verb, who in [("told", "Lee"), ("promised", "Kim")]
        ),
        (
            (
                ("Which (S[wq]/(S[q]/NP))/N", "owl N"),
                ((r"did (S[q]/(S[b]\NP))/NP", "Kim NP"), r"see (S[b]\NP)/NP"),
            ),
            "Which.1:did Which.2:owl did.1:see did.2:Kim see.1:Kim see.2:owl",
        ),
        ((r"Who S[wq]/(S[dcl]\NP)", f"left {VP}"), "Who.1:left left.1:Who"),
        (
            (("Kim NP", ("and conj", "Lee NP")), (f"eat {VP}", ("or conj", f"nap {VP}"))),
            "eat.1:Kim eat.1:Lee nap.1:Kim nap.1:Lee",
        ),
        (
            ("Kim NP", (f"eats {VP}", (VP + "[conj]", "or conj", f"naps {VP}"))),
            "eats.1:Kim naps.1:Kim",
        ),
        (
            (
                (
                    ((RAISED, "Kim NP"), f"buys {TRANSITIVE}"),
                    ("and conj", ((RAISED, "Lee NP"), f"sells {TRANSITIVE}")),
                ),
                "tea NP",
            ),
            "buys.1:Kim buys.2:tea sells.1:Lee sells.2:tea",
        ),
        ((("N/N", "old N/N", ("and conj", "wise N/N")), "owls N"), "old.1:owls wise.1:owls"),
        (("owls N", (r"N\N", r"hunting S[ng]\NP")), "hunting.1:owls"),
        (("Kim NP", (f"left {VP}", f"early {ADVERB}")), "left.1:Kim early.2:left"),
        (("Kim NP", (f"left {VP}", (ADVERB, r"crying S[ng]\NP"))), "left.1:Kim crying.1:Kim"),
        (
            (("Kim NP", r"'s (NP/(N/PP))\NP"), "son N/PP"),
            "'s.1:son 's.2:Kim son.1:Kim",
        ),
        ((("NP", "Kim NP", "Lee NP"), f"left {VP}"), "left.1:Kim"),
    ],
    ids=range(14),
)
def test_long_range_dependencies(spec, expected):
    assert facts(tree(spec)) == set(expected.split())


def test_a_leafs_own_co_indexation_overrules_the_rules():
    derivation = tree(("Kim NP", ((r"told ((S[dcl]\NP)/(S[to]\NP))/NP", "Lee NP"), TO_GO)))
    derivation.leaves[1].indexed_category = r"((S[dcl]\NP_7)/(S[to]_8\NP_7:B)_8)/NP_9"
    assert {"go.1:Kim", "told.3:Lee"} <= facts(Derivation.from_auto(derivation.to_auto()))


def all_derivations(leaves):
    """By every rule but those that change a type, and with subjects raised."""
    if len(leaves) == 1:
        yield leaves[0]
        if leaves[0].category == "NP":
            yield Derivation(RAISED, (leaves[0],))
    for split in range(1, len(leaves)):
        for left in all_derivations(leaves[:split]):
            for right in all_derivations(leaves[split:]):
                for c in combine(parse_category(left.category), parse_category(right.category)):
                    yield Derivation(c.result.text, (left, right), c.head)


@pytest.mark.parametrize(
    "sentence",
    [
        rf"He NP|reads {TRANSITIVE}|the NP/N|big N/N|old N/N|book N",
        r"He NP|often (S\NP)/(S\NP)|tries (S[dcl]\NP)/(S[to]\NP)|to (S[to]\NP)/(S[b]\NP)|"
        r"read (S[b]\NP)/NP|it NP",
        r"Who S[wq]/(S[dcl]/NP)|Kim NP|thinks (S[dcl]\NP)/S[dcl]|Lee NP|"
        r"will (S[dcl]\NP)/(S[b]\NP)|see (S[b]\NP)/NP",
    ],
    ids=range(3),
)
def test_spurious_ambiguity_changes_no_dependency(sentence):
    leaves = [leaf(*entry.split()) for entry in sentence.split("|")]
    found = [d for d in all_derivations(leaves) if d.category in ("S[dcl]", "S[wq]")]
    assert len(found) > 5
    assert len({derivation.dependencies for derivation in found}) == 1


@pytest.mark.parametrize("category", ["N", "N/PP", "N/N", TRANSITIVE, r"S[adj]\NP", "PP/NP"])
def test_a_split_word_keeps_its_category_by_the_rules(category):
    split = split_words(leaf("far~out-there", category), lambda text: ["far", "out", "-", "there"])
    assert (split.words, split.category) == (["far", "out", "-", "there"], category)
    assert split.leaves[-1].category == category
    assert {node.rule for node in split.nodes()} <= {"lex", "fa", "fc", "rp"}


def test_scores():
    gold = tree(("Kim NP", (f"sees {TRANSITIVE}", ("the NP/N", "owl N"))))
    test = Derivation.of_fragments([tree(("Kim NP", f"sees {VP}")), gold.children[1].children[1]])
    assert score_derivations([(gold, test)]) == pytest.approx(
        {"ccg_lp": 1 / 2, "ccg_lr": 1 / 3, "ccg_lf": 0.4, "ccg_up": 1, "ccg_ur": 2 / 3}
        | {"ccg_uf": 0.8, "ccg_cat_acc": 3 / 4, "ccg_bracket_f": 0.4, "ccg_coverage": 0}
    )
