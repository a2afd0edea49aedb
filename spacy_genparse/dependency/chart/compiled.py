"""The chart on the CPU. Each call adds columns to tables that the caller keeps.

The kernels use plain loops and allocate nothing, which keeps their compilation short.
"""

from __future__ import annotations

import math

import numpy as np

from ...nn.compiling import compiled


@compiled
def sum_columns(
    start: int,
    stop: int,
    shift: np.ndarray,
    reduce: np.ndarray,
    word: np.ndarray,
    pushed: np.ndarray,
    tops: np.ndarray,
    log_probs: np.ndarray,
) -> None:
    """Fill, for each buffer position j, the probability of the next word, `log_probs[j]`.

    Items are divided by the probability of their prefix. So they are probabilities of stack
    tops, and need no logarithms: `tops[i, j]` is that of shifting j onto i, and `pushed[i, j]`
    is the same once the next word is known.
    """
    for j in range(start, stop):
        count = j if j else 1  # the first word is generated from the root alone
        for i in range(count):
            tops[i, j] = 0.0
        tops[count - 1, j] = 1.0
        for k in range(j - 1, 0, -1):
            popped = tops[k, j] * math.exp(reduce[k, j])
            for i in range(k):
                tops[i, j] += pushed[i, k] * popped
            tops[k, j] *= math.exp(shift[k, j])

        scale = -math.inf
        for i in range(count):
            if tops[i, j] > 0.0 and word[i, j] > scale:
                scale = word[i, j]
        total = 0.0
        for i in range(count):
            pushed[i, j] = tops[i, j] * math.exp(word[i, j] - scale) if tops[i, j] > 0.0 else 0.0
            total += pushed[i, j]
        for i in range(count):
            pushed[i, j] /= total
        log_probs[j] = scale + math.log(total)


@compiled
def best_columns(
    start: int,
    stop: int,
    end: int,
    push: np.ndarray,
    pop: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    arcs: np.ndarray,
    weight: float,
    best: np.ndarray,
    splits: np.ndarray,
) -> None:
    """Fill each item's best score, and its last popped word, negated for a left arc.

    `end` is the position of the end of the sentence. Items of width 1 stay 0.
    """
    for j in range(start, stop):
        for i in range(j - 2, -1, -1):
            top_score = -math.inf
            split = i + 1
            for k in range(i + 1, j):
                score = best[i, k] + push[i, k] + best[k, j] + pop[k, j]
                as_left = -math.inf if j == end else score + arcs[k, j]
                as_right = -math.inf if i == 0 and j != end else score + arcs[k, i]
                # A direction only ever costs, so most splits lose without it.
                if as_left <= top_score and as_right <= top_score:
                    continue
                if i != 0 and j != end:
                    odds = left[k, j] - right[i, k]
                    cost = math.log1p(math.exp(-abs(odds)))
                    as_left -= weight * (cost - odds if odds < 0.0 else cost)
                    as_right -= weight * (cost + odds if odds > 0.0 else cost)
                if as_left > top_score:
                    top_score = as_left
                    split = -k
                if as_right > top_score:
                    top_score = as_right
                    split = k
            best[i, j] = top_score
            splits[i, j] = split
