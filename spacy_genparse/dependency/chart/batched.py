"""The chart in torch: batched, differentiable, and on the device of its scores."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from .scores import Transitions, TreeScores

# Given [sentences, items, splits] scores and the positions i, k and j, the items' scores.
Combine = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]


def _fill(push: Tensor, pop: Tensor, combine: Combine) -> Tensor:
    size = push.shape[1]
    positions = torch.arange(size, device=push.device)
    items = torch.zeros_like(push)
    for width in range(2, size):
        i = positions[: size - width, None]
        k = i + positions[1:width]
        j = i + width
        splits = items[:, i, k] + push[:, i, k] + items[:, k, j] + pop[:, k, j]
        items[:, i[:, 0], j[:, 0]] = combine(splits, i, k, j)
    return items


def _with_arcs(
    scores: TreeScores, ends: Tensor, splits: Tensor, i: Tensor, k: Tensor, j: Tensor
) -> Tensor:
    """[sentences, items, splits × 2]: each split as a left and then as a right arc."""
    at_end = j == ends[:, None, None]
    odds = scores.left[:, k, j] - scores.right[:, i, k]
    weight = scores.weight * ((i > 0) & ~at_end).to(odds.dtype)
    as_left = splits + scores.arcs[:, k, j] + weight * logsigmoid(odds)
    as_right = splits + scores.arcs[:, k, i] + weight * logsigmoid(-odds)
    as_left = as_left.masked_fill(at_end, -torch.inf)
    as_right = as_right.masked_fill((i == 0) & ~at_end, -torch.inf)
    return torch.stack([as_left, as_right], dim=-1).flatten(-2)


def word_log_probs(transitions: Transitions) -> tuple[Tensor, Tensor]:
    """See `chart.word_log_probs`."""
    shift, reduce, word = (scores[:, :-1, :-1] for scores in transitions[:3])
    items = _fill(shift + word, reduce, lambda splits, *_: splits.logsumexp(-1))
    prefixes = word[:, 0, :1]
    tops = torch.zeros_like(word)
    tops[:, 0, 0] = 1.0
    for j in range(1, word.shape[1]):
        ready = prefixes + items[:, :j, j] + shift[:, :j, j]
        tops[:, :j, j] = (ready - prefixes[:, -1:]).exp()
        prefixes = torch.cat([prefixes, (ready + word[:, :j, j]).logsumexp(1, keepdim=True)], dim=1)
    return prefixes.diff(prepend=torch.zeros_like(prefixes[:, :1])), tops


def inside(scores: TreeScores, lengths: Sequence[int]) -> Tensor:
    """The log of the summed exponentiated scores of each item's derivations."""
    ends = torch.tensor(lengths, device=scores.push.device) + 1
    return _fill(scores.push, scores.pop, lambda *at: _with_arcs(scores, ends, *at).logsumexp(-1))


def log_partition(scores: TreeScores, lengths: Sequence[int]) -> Tensor:
    """The same for each whole sentence."""
    ends = torch.tensor(lengths, device=scores.push.device) + 1
    return inside(scores, lengths)[:, 0].gather(1, ends[:, None])[:, 0]


def arc_marginals(scores: TreeScores, lengths: Sequence[int]) -> Tensor:
    """The probability of each arc, [sentences, dependent, head]: the partition's gradient."""
    with torch.inference_mode(False), torch.enable_grad():
        push, pop, left, right, arcs = (table.detach().clone() for table in scores[:5])
        copy = TreeScores(push, pop, left, right, arcs.requires_grad_(), scores.weight)
        total = log_partition(copy, lengths).sum()
        return torch.autograd.grad(total, arcs)[0]


def best_splits(scores: TreeScores, lengths: Sequence[int]) -> Tensor:
    """Each item's last popped word in its best derivation, negated for a left arc."""
    ends = torch.tensor(lengths, device=scores.push.device) + 1
    table = torch.zeros_like(scores.push, dtype=torch.int64)

    def choose(splits: Tensor, i: Tensor, k: Tensor, j: Tensor) -> Tensor:
        best, choice = _with_arcs(scores, ends, splits, i, k, j).max(-1)
        table[:, i[:, 0], j[:, 0]] = (k[:, 0] + choice // 2) * (2 * (choice % 2) - 1)
        return best

    _fill(scores.push, scores.pop, choose)
    return table
