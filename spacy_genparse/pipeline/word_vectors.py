"""Pretrained word vectors for training, from any spaCy pipeline that has some."""

from __future__ import annotations

import numpy as np
from thinc.api import to_numpy

from ..errors import UsageError
from ..nn.normalize import normalize
from .loading import open_pipeline

MAX_WORDS = 30_000


def load_word_vectors(pipeline: str | None) -> dict[str, np.ndarray]:
    """The first `MAX_WORDS` words' vectors; spaCy's tables start with the commonest."""
    if not pipeline:
        return {}
    vocab = open_pipeline(pipeline).vocab
    table = to_numpy(vocab.vectors.data)
    # In a pruned table, rarer words borrow rows. A row's own word was added first.
    owners = {row: key for key, row in reversed(vocab.vectors.key2row.items())}
    vectors: dict[str, np.ndarray] = {}
    for row, key in [*sorted(owners.items()), *((r, k) for k, r in vocab.vectors.key2row.items())]:
        if len(vectors) < MAX_WORDS and key in vocab.strings:
            vectors.setdefault(normalize(vocab.strings[key]).lower(), table[row])
    if not vectors:
        raise UsageError(f"the pipeline {pipeline!r} has no table of word vectors")
    return vectors
