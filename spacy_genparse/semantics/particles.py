"""Features for senses that name another word, as `_confuse_v_with` names "with"."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

from .lexicon import Options, hash_feature


@cache
def _particles(label: str) -> frozenset[str]:
    sense = "".join(label.split("_")[3:4])
    return frozenset(word for word in re.split("[-+]", sense) if len(word) > 1 and word.isalpha())


def mark_particles(words: Sequence[str], options: Sequence[Options], window: int) -> list[Options]:
    """Tell each word which of its senses' particles follow it, and those that they are wanted."""
    lower = [word.lower() for word in words]
    features: list[list[str]] = [[] for _ in words]
    for place, entry in enumerate(options):
        following = lower[place + 1 : place + 1 + window]
        for label in entry.predicates:
            if (wanted := _particles(label)) and not wanted.isdisjoint(following):
                gap = next(i for i, word in enumerate(following) if word in wanted)
                kind = f"{label.split('_')[2]} {gap == 0}"
                features[place] += f"has {label}", f"has {kind}"
                features[place + 1 + gap].append(f"wanted {kind}")
    return [
        Options(entry.predicates, (*entry.features, *map(hash_feature, more))) if more else entry
        for entry, more in zip(options, features, strict=True)
    ]
