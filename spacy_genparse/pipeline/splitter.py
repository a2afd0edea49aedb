"""The sentence splitter that all components share. It decides only what the Doc leaves open."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from spacy.pipeline import Sentencizer

from ..nn.normalize import normalize

_TERMINALS = "".join(Sentencizer.default_punct_chars)
_NEVER_FIRST = frozenset(",;:")
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\r\r|[\f\u2029]")
_NEVER_LAST = frozenset("cf. dr. e.g. i.e. mr. mrs. ms. prof. v. vs.".split())
# The tokenizer leaves a full stop on a word that ends in a decomposed accent.
_ACCENT_AND_STOP = re.compile(r"[\u0300-\u036f]\.$")
# Abbreviations whose full stop spaCy's English tokenizer splits off.
_ABBREVIATIONS = frozenset(
    "al approx art ca cf ch dept eq esp est etc ext fig figs incl no nos p pp sec tel "
    "viz vol".split()
)
_TITLES = frozenset("capt col gov hon lt maj pres rev sgt sr".split())
# Words whose capital shows a new sentence, even after "U.S.".
_OPENERS = frozenset(
    "A After And As At But For He Her His However If In It Its My Now Our She So That The Their "
    "Then There These They This Those We What When Yet You".split()
)


def find_starts(texts: Sequence[str], spaces: Sequence[bool], preset: Sequence[int]) -> list[int]:
    """The first token of each sentence. `preset` is 1 for a start, -1 for none, and 0 if open.

    A sentence ends at a blank line, or at final punctuation with the brackets and quotes
    that close after it. Whitespace stays with the sentence before.

    >>> words = ['"', "Go", "!", '"', "she", "said", ".", "We", "went"]
    >>> find_starts(words, [0, 0, 0, 1, 1, 0, 1, 1, 0], [0] * 9)
    [0, 7]
    """
    if all(preset[1:]):
        return [i for i, value in enumerate(preset) if value == 1 or not i]
    starts = [0]
    words: list[str] = []  # of the current sentence
    terminal = None  # the place in `words` of final punctuation that may have ended it
    after_blank_line = in_quotes = False
    for i, text in enumerate(texts):
        if i and preset[i] == 1:
            starts.append(i)
            words, terminal = [], None
        if text.isspace():
            after_blank_line = after_blank_line or bool(_BLANK_LINE.search(text))
            continue
        word = normalize(text)
        joins_left = i > 0 and not spaces[i - 1] and not texts[i - 1].isspace()
        joins_right = not spaces[i] and i + 1 < len(texts) and not texts[i + 1].isspace()
        in_quotes = in_quotes and not after_blank_line
        if word in ('"', "'", "''"):
            closes = joins_left or (in_quotes and not joins_right)
            in_quotes = not closes if word == '"' else in_quotes
        else:
            closes = unicodedata.category(word[0]) in ("Pe", "Pf") and word[0] != "'"
        is_terminal = not word.strip(_TERMINALS)

        if terminal is not None and (closes or is_terminal) and not after_blank_line:
            words.append(word)
            continue
        if words and not preset[i] and (after_blank_line or _is_boundary(words, terminal, word)):
            starts.append(i)
            words = []
        if not text.isascii() and _ACCENT_AND_STOP.search(text):
            words.append(word[:-1])
            word, is_terminal = ".", True
        terminal = len(words) if is_terminal else None
        words.append(word)
        after_blank_line = False
    return starts


def _is_boundary(words: Sequence[str], terminal: int | None, following: str) -> bool:
    if terminal is None:
        is_abbreviation = words[-1].endswith(".") and words[-1].lower() not in _NEVER_LAST
        return is_abbreviation and following in _OPENERS
    if following in _NEVER_FIRST or not terminal:
        return False
    mark, before = words[terminal], words[terminal - 1]
    was_closed = bool(words[-1].strip(_TERMINALS))
    if following[0].islower() and (was_closed or mark.startswith("..")):
        return False
    if mark == "." and terminal == len(words) - 1:
        is_list_number = terminal == 1 and before.isdigit() and len(before) <= 2
        is_title = before.istitle() and before.lower() in _TITLES
        is_short_form = before.lower() in _ABBREVIATIONS and not following[0].isupper()
        return not (is_list_number or is_title or is_short_form)
    return True
