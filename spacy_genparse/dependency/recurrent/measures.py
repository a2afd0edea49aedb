"""Word-by-word measures of the generative model's expectations."""

from __future__ import annotations

import math

import numpy as np
import torch

from .. import chart
from ..chart.scores import to_numpy
from ..model import Measures
from .generator import Encoding, Generator


def measure(generator: Generator, encoding: Encoding) -> list[Measures]:
    """The measures of a batch's only sentence."""
    [words] = encoding.sentences
    vocabulary = generator.words.vocabulary
    tags = np.array(vocabulary.tags_by_class)
    states = encoding.states[0]
    projections = generator.project(states)
    transitions = generator.transitions(encoding)
    [log_probs], [tops] = chart.word_log_probs(transitions, encoding.lengths)
    word_log_probs = to_numpy(transitions.word[0])

    depths = np.zeros(len(words))  # the expected number of words on the stack, by its top
    results = []
    for buffer, word in enumerate(words):
        count = max(buffer, 1)
        posterior = tops[:count, buffer]
        weights = torch.tensor(posterior, device=states.device)
        positions = torch.arange(count, device=states.device)
        next_word = generator.next_word(states, projections, positions, weights, buffer)
        tag_prob = to_numpy(next_word.classes)[tags == vocabulary.part_of_speech(word)].sum()
        surprisal = -log_probs.item(buffer) / math.log(2)
        # An unknown word draws a little probability from other parts of speech than its own.
        syntactic = min(max(0.0, -math.log2(tag_prob)), surprisal)
        results.append(
            Measures(
                surprisal=surprisal,
                syntactic_surprisal=syntactic,
                lexical_surprisal=surprisal - syntactic,
                next_word_entropy=_entropy(generator.outcome_probs(next_word)),
                stack_entropy=_entropy(weights),
                stack_depth=float(posterior @ depths[:count]),
                unknown=word not in vocabulary.entries,
            )
        )
        if buffer:
            # Which word lay under this one is reweighed by the word that its shift generated.
            pushed = posterior * np.exp(word_log_probs[:count, buffer] - log_probs[buffer])
            depths[buffer] = 1 + pushed @ depths[:count]
    return results


def _entropy(probs: torch.Tensor) -> float:
    return max(0.0, float(torch.special.entr(probs).sum()) / math.log(2))
