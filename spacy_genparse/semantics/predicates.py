"""The parts of a predicate's name, and the label that stands for it without its lemma."""

from __future__ import annotations

import re
from typing import NamedTuple

_SURFACE = re.compile(r"_([^_]+)_([a-z])(_.*)?")
_UNKNOWN = re.compile(r"_.*(/[^/]*_u_unknown)")


class Surface(NamedTuple):
    lemma: str
    pos: str


def split_surface(predicate: str) -> Surface | None:
    """None for an abstract predicate, and for that of an unknown word."""
    match = None if is_unknown(predicate) else _SURFACE.fullmatch(predicate)
    return match and Surface(match[1], match[2])


def is_unknown(predicate: str) -> bool:
    return predicate.endswith("_u_unknown") and bool(_UNKNOWN.fullmatch(predicate))


def delexicalize(predicate: str) -> str:
    """A lemma becomes "*", or "*+" if it has several words. Prefixes keep theirs.

    >>> [delexicalize(p) for p in ("_give_v_up", "_a+few_a_1", "_zorbs/nns_u_unknown")]
    ['_*_v_up', '_*+_a_1', '_*/nns_u_unknown']
    >>> delexicalize("udef_q"), delexicalize("_un-_a_neg")
    ('udef_q', '_un-_a_neg')
    """
    if is_unknown(predicate):
        return "_*" + predicate[predicate.rindex("/") :]
    surface = split_surface(predicate)
    if surface is None or surface.lemma.endswith("-"):
        return predicate
    star = "_*+" if "+" in surface.lemma or "-" in surface.lemma else "_*"
    return star + predicate[1 + len(surface.lemma) :]


def lexicalize(label: str, lemma: str) -> str:
    """Put in a lemma, less the characters that DELPH-IN's formats cannot hold in a predicate.

    >>> lexicalize("_*/nn_u_unknown", 'f(x)_"2"')
    '_f-x-2-/nn_u_unknown'
    """
    safe = re.sub(
        r"""[\s\x00-\x1f\x7f-\x9f\ufffe\uffff_"'<>()\[\]{}:;,\\|#]+""", "-", lemma.lower()
    )
    return f"_{safe}{label[2:].removeprefix('+')}" if label.startswith("_*") else label
