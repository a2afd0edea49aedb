"""The chart: exact inference over all arc-hybrid derivations, in cubic time.

An item [i, j] stands for the ways to get from "i was just pushed" to "i is on top again and j
is in the buffer". The words between them have then been pushed and popped, and have their
heads. If k was the last to be popped:

      i ......... k ......... j
      └── [i,k] ──┴── [k,j] ──┘

    T[i, j] = Σ_k  T[i, k] · shift(i, k) · word(i, k) · T[k, j] · reduce(k, j)

Paying for k's shift here, and not in [k, j], is what saves the fourth index (Shi, Huang and
Lee 2017). The rule sees both candidates for k's head, i and j, so it also chooses the arc.
Over the root only left arcs are allowed, and at the end only right arcs, which leaves
exactly one root and loses no probability.

`compiled` fills the chart on the CPU a column at a time, as words arrive. `batched` fills it
on any device a width at a time, and is differentiable. The functions here choose between them.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..arc_hybrid import from_positions
from . import batched
from .scores import Transitions, TreeScores, to_numpy


def word_log_probs(
    transitions: Transitions, lengths: Sequence[int]
) -> tuple[np.ndarray, np.ndarray]:
    """Sum over derivations, from left to right.

    Returns the log probability of each word and of the end given the earlier words,
    [sentences, words + 1], and the stack top's posterior before each, [sentences, top, words + 1].
    """
    if transitions.word.device.type != "cpu":
        log_probs, tops = batched.word_log_probs(transitions)
        return to_numpy(log_probs), to_numpy(tops)
    from . import compiled  # numba is slow to import

    shift, reduce, word = map(to_numpy, transitions[:3])
    host_log_probs, host_tops = np.zeros(word.shape[:2]), np.zeros(word.shape)
    pushed = np.zeros(word.shape[1:])
    for index, length in enumerate(lengths):
        compiled.sum_columns(
            0, length + 1, shift[index], reduce[index], word[index], pushed,
            host_tops[index], host_log_probs[index],
        )  # fmt: skip
    return host_log_probs[:, :-1], host_tops[:, :-1, :-1]


def best_trees(scores: TreeScores, lengths: Sequence[int]) -> list[list[int]]:
    """The heads of each sentence's best derivation."""
    if scores.push.device.type != "cpu":
        splits = to_numpy(batched.best_splits(scores, lengths))
    else:
        from . import compiled

        arrays = scores.host_arrays()
        best = np.zeros(arrays[0].shape[1:])
        splits = np.zeros(arrays[0].shape, dtype=np.int64)
        for index, length in enumerate(lengths):
            sentence = [array[index] for array in arrays]
            compiled.best_columns(
                1, length + 2, length + 1, *sentence, scores.weight, best, splits[index]
            )
    return [
        from_positions(trace(table, 0, length + 1))
        for table, length in zip(splits, lengths, strict=True)
    ]


def trace(splits: np.ndarray, start: int, end: int) -> list[int]:
    """The positions of the heads of the words inside the item [start, end].

    `splits` holds each item's last popped word, negated if it took a left arc.
    """
    heads = [0] * (end - start - 1)
    items = [(start, end)]
    for i, j in items:
        if j - i > 1:
            split = splits.item(i, j)
            k = abs(split)
            heads[k - start - 1] = j if split < 0 else i
            items += (i, k), (k, j)
    return heads
