import pytest
from toy_graphs import SEMI

from spacy_genparse import FileError
from spacy_genparse.semantics.constants import Constants
from spacy_genparse.semantics.lexicon import Lexicon
from spacy_genparse.semantics.particles import mark_particles
from spacy_genparse.semantics.predicates import delexicalize
from spacy_genparse.semantics.semi import read_frames
from spacy_genparse.semantics.structure import GoldGraph, Predication, Structure

KNOWN = """
_glimmer_v_1 _stop_v_1 _carry_v_1 _swim_v_1 _knife_n_1 _happy_a_1 _un-_a_neg _organize_v_1 _saw_v_1
_see_v_1 _cell+phone_n_1 _cell_n_1 _a_q _a+few_q _bestseller_n_1 _best_n_1 _mouse_n_1 _mouse_n_of
_plan_v_1 _ox_n_1
"""


def gold(text, predicate, constant=None):
    words = text.split()
    return GoldGraph(words, Structure("dmrs", [Predication(predicate, 0, len(words), constant)]))


@pytest.fixture(scope="module")
def lexicon():
    seen = [gold("mice", "_mouse_n_1"), gold("ca n't", "_can_v_modal"), gold("%", "_percent_n_1")]
    return Lexicon.from_data(Lexicon.fit(seen, dict.fromkeys(KNOWN.split(), "")).to_data())


@pytest.mark.parametrize(
    ("text", "predicate"),
    [
        ("Glimmered", "_glimmer_v_1"),
        ("stopping", "_stop_v_1"),
        ("carries", "_carry_v_1"),
        ("planned", "_plan_v_1"),
        ("oxen", "_ox_n_1"),
        ("swum", "_swim_v_1"),
        ("saw", "_see_v_1"),
        ("knives", "_knife_n_1"),
        ("unhappily", "_happy_a_1"),
        ("unhappily", "_un-_a_neg"),
        ("organised", "_organize_v_1"),
        ("cell phones", "_cell+phone_n_1"),
        ("cellphone", "_cell+phone_n_1"),
        ("best - sellers", "_bestseller_n_1"),
        ("a few", "_a+few_q"),
        ("mice", "_mouse_n_of"),
        ("ca n't", "_can_v_modal"),
        ("%", "_percent_n_1"),
    ],
)
def test_lemmas_are_recovered(lexicon, text, predicate):
    words, label = text.split(), delexicalize(predicate)
    options = lexicon.options([*words, "again"])[0]
    assert label in options.predicates
    assert lexicon.predicate(label, words, options) == predicate


def test_a_word_has_only_the_options_of_its_form(lexicon):
    zorbs, celled, best, _, _ = lexicon.options("Zorbs celled best - sellers".split())
    assert zorbs.predicates == celled.predicates == lexicon.options(["planed"])[0].predicates == {}
    assert lexicon.predicate("_*/nns_u_unknown", ["Zorbs"], zorbs) == "_zorbs/nns_u_unknown"
    assert lexicon.predicate("_*_n_1", ["best"], best) == "_best_n_1"


@pytest.mark.parametrize(
    ("predicate", "text", "constant"),
    [
        ("named", "New York", "New+York"),
        ("named", "sony", "Sony"),
        ("named", "iPod", "iPod"),
        ("named", "F.", "F"),
        ("named", 'O"x', "O”x"),
        ("card", "Forty", "40"),
        ("card", "3.5", "3.5"),
        ("card", "dozen", "12"),
        ("ord", "21st", "21st"),
        ("ord", "ninth", "9"),
        ("dofw", "FRIDAY", "Fri"),
        ("_owl_n_1", "owl", None),
    ],
)
def test_constants(predicate, text, constant):
    seen = [gold("Kim", "named", "Kim"), gold("dozen", "card", "12"), gold("first", "ord", "1")]
    constants = Constants.fit([*seen, gold("Friday", "dofw", "Fri"), gold("owl", "_owl_n_1")])
    assert constants.find(predicate, text.split()) == constant


def test_frames_are_read_from_a_semi(tmp_path):
    (tmp_path / "a.smi").write_text(SEMI)
    frames = read_frames(tmp_path / "a.smi")
    assert (frames["_want_v_1"], frames["_owl_n_1"]) == ("ARG1:x ARG2:h", "")


@pytest.mark.parametrize("content", [None, b"", b"owls hunt", b"\xff\xfe\x00", b"include: a.smi"])
def test_an_unusable_semi_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "a.smi").write_bytes(content)
    with pytest.raises(FileError, match=r"a\.smi"):
        read_frames(tmp_path / "a.smi")


@pytest.mark.parametrize(
    ("text", "window", "marked"),
    [
        ("gave it all up", 3, ["gave", "up"]),
        ("gave it all up", 2, []),
        ("gave Up", 0, []),
        ("up gave it", 8, []),
        ("gave In or up", 8, ["gave", "In", "up"]),
    ],
)
def test_a_sense_and_its_particle_are_told_of_each_other(text, window, marked):
    frames = dict.fromkeys(["_give_v_1", "_give_v_up", "_give_v_in-to"], "")
    lexicon = Lexicon(frames, [], {"gave": [("give", "v")]})
    words = text.split()
    before = lexicon.options(words)
    after = mark_particles(words, before, window)
    assert [w for w, a, b in zip(words, before, after, strict=True) if a != b] == marked
    assert [entry.predicates for entry in after] == [entry.predicates for entry in before]


@pytest.mark.parametrize(("count", "expected"), [(1, "_screen_v_1"), (2, "_scroll_v_1")])
def test_one_sighting_does_not_overrule_the_rules(count, expected):
    frames = dict.fromkeys(["_screen_v_1", "_scroll_v_1"], "")
    lexicon = Lexicon.fit([gold("screening", "_scroll_v_1")] * count, frames)
    assert lexicon.options(["screening"])[0].predicates == {"_*_v_1": expected}


def test_names_are_copied_but_for_a_few_respellings():
    seen = {"Mo": "Missouri", "Sri": "SRI", "ibm": "IBM", "visa": "VISA", "Danes": "Dane"}
    graphs = [gold(text, "named", value) for text, value in seen.items()] * 3
    constants = Constants.fit([*graphs, gold("Owens", "named", "Owen")])
    found = [constants.find("named", [text]) for text in "Mo Sri Visa Owens ibm Danes".split()]
    assert found == "Mo Sri Visa Owens IBM Dane".split()
