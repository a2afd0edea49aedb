"""Words in formats that reserve some characters.

Brackets have the Penn Treebank's names. Any other character is written by its code, as in
`-U0020-`, and so is a hyphen that would otherwise start an escape.
"""

from __future__ import annotations

import re

_NAMES = {"(": "LRB", ")": "RRB", "{": "LCB", "}": "RCB", "<": "LAB", ">": "RAB"}
_CHARACTERS = {name: character for character, name in _NAMES.items()}
_NAME = "[LR][RCA]B|U[0-9A-CEF][0-9A-F]{3}"
_ESCAPE = re.compile(f"-({_NAME})-")
_CONTROLS = r"\x00-\x1f\x7f-\x9f\ufeff\ufffe\uffff"
_RESERVED = re.compile(rf"[(){{}}<>\s{_CONTROLS}]|-(?={_NAME})")
_UNPRINTABLE = re.compile(f"[{_CONTROLS}]")


def escape(word: str) -> str:
    """
    >>> escape("<5"), escape("New York"), unescape(escape("-LRB-"))
    ('-LAB-5', 'New-U0020-York', '-LRB-')
    """
    return _RESERVED.sub(_spell_out, word)


def escape_controls(word: str) -> str:
    """Only what neither XML nor a terminal can hold."""
    return _UNPRINTABLE.sub(_spell_out, word)


def unescape(word: str) -> str:
    return _ESCAPE.sub(lambda m: _CHARACTERS.get(m[1]) or chr(int(m[1][1:], 16)), word)


def _spell_out(match: re.Match[str]) -> str:
    return f"-{_NAMES.get(match[0]) or f'U{ord(match[0]):04X}'}-"
