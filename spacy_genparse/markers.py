"""What stands in a list of next words for things that are not one string."""

from __future__ import annotations

import enum


class Marker(enum.Enum):
    END_OF_SENTENCE = enum.auto()
    UNKNOWN_WORD = enum.auto()

    def __repr__(self) -> str:
        return self.name

    __str__ = __repr__


END_OF_SENTENCE = Marker.END_OF_SENTENCE
UNKNOWN_WORD = Marker.UNKNOWN_WORD
