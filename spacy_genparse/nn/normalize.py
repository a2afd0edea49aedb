"""The one spelling under which the models see typographic variants of a word."""

from __future__ import annotations

import unicodedata

_PLAIN_FORMS = str.maketrans(
    {**dict.fromkeys("‘’‚‛ʼ", "'"), **dict.fromkeys("“”„‟", '"'), "…": "...", "\u2011": "-"}
)


def normalize(word: str) -> str:
    """Straighten quotes, compose accents and make every kind of space plain.

    >>> normalize("n’t"), normalize("cafe\\u0301") == "café", normalize("10\\xa0km")
    ("n't", True, '10 km')
    """
    if word.isalnum() and word.isascii():
        return word
    if not word.isascii():
        word = unicodedata.normalize("NFC", word).translate(_PLAIN_FORMS)
    return " ".join(word.split())
