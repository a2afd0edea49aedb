import pytest
from support import conllu_text

from spacy_genparse import FileError
from spacy_genparse.dependency import conllu

RICH = conllu_text("""
    # sent_id = 1
    # text = Ve del # ya.
    1 Ve 0 root
    2-3 del _ _ Note=range
    2 de 4 case
    3 el 4 det
    4 # 1 obl Gloss=hash|Note=a=b
    4.1 ve _ _ CopyOf=1
    5 ya 1 advmod SpaceAfter=No
    6 . 1 punct
""")
GOOD = conllu_text("1 Owls 2 nsubj\n2 hunt 0 root")


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "in.conllu").write_text(text, encoding="utf-8")
        return list(conllu.read(tmp_path / "in.conllu", **options))

    return read_text


def test_everything_is_written_back(read):
    assert "".join(map(str, read(RICH + GOOD))) == RICH + GOOD


def test_the_tree_and_the_text(read):
    [sentence] = read(RICH)
    assert sentence.tree().words == ["Ve", "de", "el", "#", "ya", "."]
    assert sentence.tree().heads == [0, 3, 3, 0, 0, 0]
    spans = [(0, 2), (3, 6), (3, 6), (7, 8), (9, 11), (11, 12)]
    assert sentence.surface() == ("Ve del # ya. ", spans)


@pytest.mark.parametrize(
    "untidy",
    [
        (GOOD + GOOD).rstrip(),
        "\n\n" + GOOD + " \t\n\n" + GOOD,
        (GOOD + GOOD).replace("_\n", "_ \t\n"),
        "\ufeff" + GOOD + "\ufeff" + GOOD,
    ],
)
def test_untidy_files(read, untidy):
    assert read(untidy) == read(GOOD + GOOD)


def test_comments_between_and_after_sentences_are_kept(read):
    sentences = read("# first\n\n" + GOOD + "# second\n\n" + GOOD + "# last\n")
    assert [s.comments for s in sentences] == [["# first"], ["# second", "# last"]]


@pytest.mark.parametrize(
    ("block", "line", "cause"),
    [
        ("1 a 0 root\n2 b", 5, "expected 10 columns separated by tabs, but found 1"),
        ("1 a 0 root\n3 b 1 x", 5, "expected word 2, but found 3"),
        ("1 a 0 root\n1 b 0 root", 5, "a blank line ends each sentence"),
        ("x a 0 root", 4, "the ID 'x' is not a number"),
        ("1 a _ root", 4, "the HEAD '_' is not a number"),
        ("1 a 0 root\n2 b 7 x", 5, "outside the sentence"),
        ("1 a 0 root\n2 b 2 x", 5, "its own head"),
        ("1 a 0 root\n2 b 1 _", 5, "the DEPREL is missing"),
        ("1 a 0 root\n2 b 0 root", 5, "more than one root"),
        ("1 a 0 root\n2 b 3 x\n3 c 2 x", 5, "cycle"),
        ("1-3 ab _ _\n1 a 0 root\n2 b 1 x", 4, "goes past the last word"),
        ("2-3 ab _ _\n1 a 0 root", 4, "does not start at the next word"),
        ("0.1 a _ _", 4, "no words"),
        ("# sent_id = 2\n# text = Cut off", 4, "no words"),
    ],
)
def test_a_malformed_sentence_is_named_or_skipped(read, block, line, cause):
    text = GOOD + conllu_text(block) + RICH
    with pytest.raises(FileError, match=f"in.conllu:{line}: .*{cause}"):
        read(text)
    errors = []
    assert read(text, on_invalid=errors.append) == read(GOOD + RICH)
    assert [error.line for error in errors] == [line]


def test_an_endless_sentence_is_refused(read):
    with pytest.raises(FileError, match="100001: a sentence has over 100,000 lines"):
        read("x\n" * 100_001)
