"""Every arc-hybrid derivation of a short sentence, by running the transition system itself."""

import math
from typing import NamedTuple

import torch
from torch.nn.functional import logsigmoid

from spacy_genparse.dependency.chart.scores import Transitions


class Path(NamedTuple):
    stack: tuple
    heads: dict  # by position
    log_prob: float

    @property
    def tree(self):
        return tuple(head - 1 if head else word - 1 for word, head in sorted(self.heads.items()))


def random_transitions(lengths, seed):
    """Arbitrary scores for a batch, with 0 for forced actions and unused cells."""
    generator = torch.Generator().manual_seed(seed)
    size = max(lengths) + 2
    odds, word, left, right = 2 * torch.randn(4, len(lengths), size, size, generator=generator)
    tables = torch.stack([logsigmoid(-odds.double()), logsigmoid(odds.double()), -word.abs()])
    tables = torch.cat([tables, torch.stack([left, right])])
    tables[0, :, 0] = 0
    for index, length in enumerate(lengths):
        tables[:, index, :, length + 1 :] = 0
    return Transitions(*tables)


def sentence_of(transitions, index=0):
    return Transitions(*(table[index].tolist() for table in transitions))


def ready_to_shift(scores, buffer):
    """The paths that have just chosen to shift `buffer`, before the next word is generated."""
    if buffer == 0:
        return [Path((0,), {}, 0.0)]
    ready = []
    paths = after_generating(scores, buffer - 1)
    for path in paths:
        top = path.stack[-1]
        ready.append(path._replace(log_prob=path.log_prob + scores.shift[top][buffer]))
        if top:
            below = path.stack[-2]
            odds = scores.left[top][buffer] - scores.right[below][top]
            p_left = 1 / (1 + math.exp(-odds)) if below else 1.0
            for head, p in [(buffer, p_left), (below, 1 - p_left)][: 2 if below else 1]:
                log_prob = path.log_prob + scores.reduce[top][buffer] + math.log(p)
                paths.append(Path(path.stack[:-1], {**path.heads, top: head}, log_prob))
    return ready


def after_generating(scores, buffer):
    """The paths that have shifted `buffer` and generated the word after it."""
    return [
        Path(
            (*path.stack, buffer) if buffer else path.stack,
            path.heads,
            path.log_prob + scores.word[path.stack[-1]][buffer],
        )
        for path in ready_to_shift(scores, buffer)
    ]


def derivations(scores, length):
    """Finished paths: at the end of the sentence, what is left takes right arcs."""
    return [
        Path(
            (0,),
            {**path.heads, **dict(zip(path.stack[1:], path.stack, strict=False))},
            path.log_prob,
        )
        for path in after_generating(scores, length)
    ]


def log_total(log_probs):
    return torch.tensor(list(log_probs), dtype=torch.float64).logsumexp(0).item()
