import pytest
import spacy

from spacy_genparse.pipeline.sentences import split_sentences

ENGLISH = spacy.blank("en")


@pytest.mark.parametrize(
    "marked",
    [
        "Owls hunt. |Mice hide! |Why?! |nobody knows",
        'She said, "Go." |"No!" he said. |(It was late.) |He went.',
        "“Go.” |“No.”",
        "Dr. Lee met Gen. Wu at 5 p.m. with Mr. A on Friday, e.g. It was 3.5 km.",
        "He moved to the U.S. |The rest stayed.",
        "So do I. |He takes vitamin C. |It came in Jan. |We live on Main St. |The end.",
        "We met at the cafe\u0301. |Mira left.",
        "See fig. 3 and Lee et al. (2010). |Then stop.",
        "1. Boil the water. |2. Add tea.",
        "A title\n\n|A line\nthat wraps.\n |Next.",
        "\n\nWell... maybe.",
        "यह ठीक है। |वह नहीं।",
    ],
)
def test_sentence_starts(marked):
    doc = ENGLISH(marked.replace("|", ""))
    assert "|".join(doc[s.start : s.end].text_with_ws for s in split_sentences(doc)) == marked


def test_no_sentence_starts_inside_an_entity():
    doc = ENGLISH("I read Yahoo! Finance daily. So do you.")
    doc.ents = [doc.char_span(7, 21, "ORG")]
    assert [sentence.words[0] for sentence in split_sentences(doc)] == ["I", "So"]
