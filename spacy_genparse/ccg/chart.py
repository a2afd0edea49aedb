"""The widest search: a chart, which cannot run into a dead end as a beam can.

It knows no attachments. It scores words' categories by the supertagger, and a rule by whether
training saw it. A cell holds its best few categories, and then what unary rules make of those.
"""

from __future__ import annotations

import numpy as np

from ..nn.compiling import compiled
from .grammar import ACTION, COUNT, RESULT, RIGHT, SHIFT, Grammar, Step

_UNSEEN_RULE_COST = 3.0
_UNARY_COST = 0.1
_FRAGMENT_COST = 20.0
# An entry's fields. A unary one has no split, and its child is `_LEFT` in its own cell.
_CATEGORY, _ACTION, _SPLIT, _LEFT, _RIGHT = range(5)
_NO_SPLIT = -1


def chart_parse(
    grammar: Grammar, shifts: np.ndarray, log_probs: np.ndarray, roots: np.ndarray, cell_size: int
) -> tuple[list[Step], bool]:
    """The best spanning derivation or else the best fragments, and whether it is the former.

    `shifts` and `log_probs` are [words, options].
    """
    length, capacity = len(shifts), 3 * cell_size
    entries = np.empty((length, length + 1, capacity, _RIGHT + 1), dtype=np.int16)
    scores = np.empty((length, length + 1, capacity), dtype=np.float32)
    sizes = np.zeros((length, length + 1), dtype=np.int64)
    _fill(
        np.ascontiguousarray(shifts, np.int64),
        np.ascontiguousarray(log_probs, np.float64),
        grammar.pair_ids,
        grammar.pair_starts,
        grammar.binary,
        grammar.unary,
        grammar.max_unaries,
        cell_size,
        entries,
        scores,
        sizes,
        np.full(len(roots), -np.inf),
        np.zeros((len(roots), _RIGHT + 1), dtype=np.int16),
        np.zeros(len(roots), dtype=np.int64),
    )
    categories = entries[0, length, : sizes[0, length], _CATEGORY]
    is_spanning = bool(roots[categories].any())
    if is_spanning:
        totals = scores[0, length, : len(categories)] + np.log(
            grammar.root_counts[categories] + 0.1
        )
        agenda = [(0, length, int(np.where(roots[categories], totals, -np.inf).argmax()))]
    else:
        agenda = _best_fragments(scores, sizes)
    steps = []
    while agenda:
        start, end, number = agenda.pop()
        category, action, split, left, right = entries[start, end, number].tolist()
        steps.append((action, category))
        if split != _NO_SPLIT:
            agenda += (start, split, left), (split, end, right)
        elif action != SHIFT:
            agenda.append((start, end, left))
    return steps[::-1], is_spanning


def _best_fragments(scores: np.ndarray, sizes: np.ndarray) -> list[tuple[int, int, int]]:
    """A cell's first entry is its best."""
    gains = np.where(sizes > 0, scores[..., 0], -np.inf) - _FRAGMENT_COST
    best, starts = np.zeros(sizes.shape[1]), [0]
    for end in range(1, len(best)):
        totals = best[:end] + gains[:end, end]
        best[end] = totals.max()
        starts.append(int(totals.argmax()))
    pieces, end = [], len(sizes)
    while end:
        pieces.append((starts[end], end, 0))
        end = starts[end]
    return pieces[::-1]


@compiled
def _fill(
    shifts: np.ndarray,
    log_probs: np.ndarray,
    pair_ids: np.ndarray,
    pair_starts: np.ndarray,
    binary: np.ndarray,
    unary: np.ndarray,
    max_unaries: int,
    cell_size: int,
    entries: np.ndarray,
    scores: np.ndarray,
    sizes: np.ndarray,
    best: np.ndarray,
    drafts: np.ndarray,
    met: np.ndarray,
) -> None:
    """`best` and `drafts` are by category, for the cell at hand, and `met` lists its categories."""
    for end in range(1, len(shifts) + 1):
        for start in range(end - 1, -1, -1):
            count = 0
            for option in range(shifts.shape[1] if start == end - 1 else 0):
                result = shifts[start, option]
                if result:
                    best[result], met[count] = log_probs[start, option], result
                    drafts[result, _ACTION], drafts[result, _SPLIT] = SHIFT, _NO_SPLIT
                    count += 1
            for split in range(start + 1, end):
                for left in range(sizes[start, split]):
                    partners = pair_ids[entries[start, split, left, _CATEGORY]]
                    for right in range(sizes[split, end]):
                        pair = partners[entries[split, end, right, _CATEGORY]]
                        for rule in range(pair_starts[pair], pair_starts[pair + 1]):
                            result = binary[rule, RESULT]
                            score = scores[start, split, left] + scores[split, end, right]
                            score -= _UNSEEN_RULE_COST * (binary[rule, COUNT] == 0)
                            if best[result] == -np.inf:
                                met[count] = result
                                count += 1
                            if score > best[result]:
                                best[result], drafts[result, _ACTION] = score, binary[rule, ACTION]
                                drafts[result, _SPLIT] = split
                                drafts[result, _LEFT], drafts[result, _RIGHT] = left, right

            cell, cell_scores = entries[start, end], scores[start, end]
            size = min(count, cell_size)
            for place in range(size):
                result = met[0]
                for other in met[:count]:
                    result = other if best[other] > best[result] else result
                for field in range(cell.shape[1]):
                    cell[place, field] = drafts[result, field]
                cell[place, _CATEGORY], cell_scores[place] = result, best[result]
                best[result] = -np.inf
            for other in met[:count]:
                best[other] = -np.inf

            done = 0
            for _ in range(max_unaries):
                children, done = range(done, size), size
                for child in children:
                    for rule in range(len(unary)):
                        if unary[rule, RIGHT] == cell[child, _CATEGORY] and size < len(cell):
                            cell[size, _CATEGORY] = unary[rule, RESULT]
                            cell[size, _ACTION] = unary[rule, ACTION]
                            cell[size, _SPLIT], cell[size, _LEFT] = _NO_SPLIT, child
                            cell_scores[size] = cell_scores[child] - _UNARY_COST
                            size += 1
            sizes[start, end] = size
