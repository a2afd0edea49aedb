"""Pretrained word vectors for training, from any spaCy pipeline that has some."""

from __future__ import annotations

import numpy as np
import spacy
from thinc.api import to_numpy

from ..errors import UsageError
from ..nn.normalize import normalize

MAX_WORDS = 30_000


def load_word_vectors(pipeline: str | None) -> dict[str, np.ndarray]:
    """The first `MAX_WORDS` words' vectors; spaCy's tables start with the commonest."""
    if not pipeline:
        return {}
    try:
        vocab = spacy.load(pipeline).vocab
    except Exception as error:  # spaCy raises many kinds for a damaged pipeline
        cause = " ".join(str(error).split())
        raise UsageError(f"cannot load word vectors from {pipeline!r}: {cause}") from None
    table = to_numpy(vocab.vectors.data)
    vectors: dict[str, np.ndarray] = {}
    for key, row in sorted(vocab.vectors.key2row.items(), key=lambda entry: entry[1]):
        if len(vectors) < MAX_WORDS and key in vocab.strings:
            vectors.setdefault(normalize(vocab.strings[key]).lower(), table[row])
    if not vectors:
        raise UsageError(f"the pipeline {pipeline!r} has no table of word vectors")
    return vectors
