"""The Redwoods treebank of the ERG 2025, from its profiles to JSON Lines."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path

from spacy_genparse.semantics.formats.banks import Item, profile_items

ERG = "delph-in/erg/f017ef8e9237bf7261bd12f605c4fab3d363cc9b"
SEMI_FILES = ("erg.smi", "abstract.smi", "hierarchy.smi", "surface.smi")
PROFILE_FILES = ("relations", "item.gz", "parse.gz", "result.gz")

# The release's own split, less the profiles whose text needs a licence.
PROFILES = {
    "test": "ecpr jhk psk psu rondane tgk tgu vm32 ws213 ws214".split(),
    "dev": "ecpa ws212".split(),
    "train": [
        *"ccs control csli ecoc ecos esd fracas hike mrs ps rtc000 rtc001 scm sh-spec".split(),
        *"tg trec vm6 vm13 vm31".split(),
        *(f"ws{number}" for number in range(201, 212)),
    ],
}

# Wikipedia's links, fonts, lists and headings, such as ⌊>link>⌋ and ⌊=Heading¦2=⌋.
_MARKUP = re.compile(r'⌊[-•#:⇥",^δ=∗τ↓/><]|(?:¦\d+=|[-•#:⇥",^δ∗τ↓/><])⌋')
_SPAN_OR_STRING = re.compile(r'<(\d+):(\d+)>|"(?:[^"\\]|\\.)*"')


def without_markup(text: str, mrs: str) -> tuple[str, str] | None:
    """None if there are formulas or templates, which the grammar does not read as text."""
    is_kept = [True] * len(text)
    for markup in _MARKUP.finditer(text):
        is_kept[markup.start() : markup.end()] = [False] * len(markup[0])
    places = [0, *accumulate(is_kept)]

    def move(found: re.Match[str]) -> str:
        if found[1] is None:
            return found[0]
        start, end = (places[min(int(offset), len(text))] for offset in found.groups())
        return f"<{start}:{end}>"

    plain = _MARKUP.sub("", text), _MARKUP.sub("", _SPAN_OR_STRING.sub(move, mrs))
    return None if re.search("[⌊⌋]", "".join(plain)) else plain


def to_json_lines(profiles: Iterable[Path], held_out: set[str]) -> Iterator[bytes]:
    """Leaves out the sentences in `held_out`, and then adds its own to them."""
    own = set()
    for profile in profiles:
        for item in profile_items(profile):
            if isinstance(item, Item) and (plain := without_markup(item.text or "", item.mrs)):
                key = "".join(plain[0].lower().split())
                if key not in held_out:
                    own.add(key)
                    row = {"profile": profile.name, "text": plain[0], "mrs": plain[1]}
                    yield f"{json.dumps(row, ensure_ascii=False)}\n".encode()
    held_out |= own
