"""The class-factored softmax over an open vocabulary.

Scoring a given word needs only the class scores and the words of its own class. Many
contexts share each word, so they are sorted by class and multiplied a class at a time.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..markers import Marker
from .vocabulary import CASINGS, END_CLASS, TagPair, Vocabulary

_CONTEXTS_AT_ONCE = 2048  # few enough for their scores to stay in the processor's cache
_GPU_CONTEXTS_AT_ONCE = 1 << 17
_ANY_KIND = -1


class Targets(NamedTuple):
    """Words to be scored. Each array has a row for each."""

    classes: np.ndarray  # _ANY_KIND where the kinds of unknown word are to be summed
    forms: np.ndarray  # -1 for the end and for unknown words
    casings: np.ndarray
    spellings: np.ndarray  # [words, kinds]: log probability, where the class is _ANY_KIND


class WordSoftmax(nn.Module):
    """p(word | context), but for the casing, which `casing_log_probs` adds.

    The output vectors of the forms are an argument, since they are the input embeddings.
    """

    form_classes: Tensor
    has_casing: Tensor

    def __init__(self, vocabulary: Vocabulary, *, width: int, state_width: int) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        size = len(vocabulary.forms)
        self.classes = nn.Linear(width, len(vocabulary.tags_by_class))
        self.form_bias = nn.Parameter(torch.zeros(size))
        self.casing = nn.Linear(state_width, CASINGS)
        self.casing_vectors = nn.Linear(width, CASINGS, bias=False)
        self.casing_bias = nn.Parameter(torch.zeros(size, CASINGS))
        self._class_starts = np.cumsum([0, *vocabulary.class_sizes]).tolist()
        has_casing = np.zeros((size, CASINGS), dtype=bool)
        has_casing[tuple(np.array(list(vocabulary.entries.values()), int).reshape(-1, 2).T)] = True
        self.register_buffer("has_casing", torch.as_tensor(has_casing), persistent=False)
        self.register_buffer(
            "form_classes", torch.as_tensor(vocabulary.form_classes).long(), persistent=False
        )

    def targets(
        self, words: Sequence[str | Marker], tags: Sequence[TagPair] | None = None
    ) -> Targets:
        """With gold `tags`, an unknown word is only its kind, and its spelling is left out."""
        vocabulary = self.vocabulary
        found = [vocabulary.entries.get(word, (-1, 0)) for word in words]  # type: ignore[arg-type]
        forms, casings = np.array(found, dtype=np.int64).T
        classes = np.full(len(words), END_CLASS)
        classes[forms >= 0] = vocabulary.form_classes[forms[forms >= 0]]
        formless = np.flatnonzero(forms < 0).tolist()
        others = [i for i in formless if words[i] is not Marker.END_OF_SENTENCE]
        classes[others] = _ANY_KIND
        spellings = np.zeros((len(words), len(vocabulary.kinds)))
        if tags is None:
            spelt = [i for i in others if isinstance(words[i], str)]
            spellings[spelt] = vocabulary.spelling.log_probs([str(words[i]) for i in spelt])
        else:
            for i in others:
                if (kind := vocabulary.kind_of(tags[i])) is not None:
                    classes[i] = vocabulary.unknown_classes.start + kind
        return Targets(classes, forms, casings, spellings)

    def log_probs(
        self,
        contexts: Callable[[Tensor], Tensor],
        form_vectors: Tensor,
        targets: Targets,
        target_rows: np.ndarray,
        may_end: np.ndarray,
    ) -> Tensor:
        """The log probability, in each context, of the target in its `target_rows`.

        `contexts` makes the vectors of the numbered contexts, a few at a time.
        """
        device = form_vectors.device
        order = np.argsort(targets.classes[target_rows], kind="stable")
        sizes = self.vocabulary.class_sizes
        members = list(
            zip(form_vectors[: sum(sizes)].split(sizes), self.form_bias.split(sizes), strict=False)
        )
        at_once = _CONTEXTS_AT_ONCE if device.type == "cpu" else _GPU_CONTEXTS_AT_ONCE
        results = []
        for start in range(0, len(order), at_once):
            chosen = order[start : start + at_once]
            vectors = contexts(torch.as_tensor(chosen, device=device))
            by_class = self.class_log_probs(
                vectors, torch.as_tensor(may_end[chosen], device=device)
            )
            results.append(self._score(vectors, by_class, members, targets, target_rows[chosen]))
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        return torch.cat(results)[torch.as_tensor(places, device=device)]

    def _score(
        self,
        vectors: Tensor,
        by_class: Tensor,
        members: Sequence[tuple[Tensor, Tensor]],
        targets: Targets,
        rows: np.ndarray,
    ) -> Tensor:
        """Score targets that are sorted by class."""
        device = vectors.device
        unknown = self.vocabulary.unknown_classes
        classes = targets.classes[rows]
        present, counts = np.unique(classes, return_counts=True)
        sizes = counts.tolist()
        forms = torch.as_tensor(targets.forms[rows], device=device)
        within = []
        for number, group, group_forms in zip(
            (present - unknown.stop).tolist(), vectors.split(sizes), forms.split(sizes), strict=True
        ):
            if number < 0 or len(members[number][0]) == 1:
                within.append(group.new_zeros(len(group)))
            else:
                scores = nn.functional.linear(group, *members[number])
                place = group_forms - self._class_starts[number]
                within.append(scores.log_softmax(1).gather(1, place[:, None])[:, 0])
        chosen = by_class.gather(1, torch.as_tensor(classes.clip(min=0), device=device)[:, None])
        result = (chosen[:, 0] + torch.cat(within)).double()
        summed = int((classes == _ANY_KIND).sum())
        spellings = torch.as_tensor(targets.spellings[rows[:summed]], device=device)
        return torch.cat([(by_class[:summed, unknown] + spellings).logsumexp(1), result[summed:]])

    def class_log_probs(self, contexts: Tensor, may_end: Tensor) -> Tensor:
        """[contexts, classes]"""
        # With so many short rows, this order of the operands is a third faster than the layer's.
        scores = (contexts @ self.classes.weight.T.contiguous()).add_(self.classes.bias)
        scores[:, END_CLASS].masked_fill_(~may_end, -torch.inf)
        return scores.log_softmax(1)

    def casing_log_probs(self, states: Tensor, form_vectors: Tensor, forms: Tensor) -> Tensor:
        """[forms, casings], given one state in all or one for each form."""
        scores: Tensor = self.casing(states) + self.casing_vectors(form_vectors[forms])
        scores = scores + self.casing_bias[forms]
        return scores.masked_fill(~self.has_casing[forms], -torch.inf).log_softmax(1)

    def form_probs(self, contexts: Tensor, class_probs: Tensor, form_vectors: Tensor) -> Tensor:
        """The probability of every form in each context: [contexts, forms]."""
        vectors = form_vectors[: len(self.form_bias)]
        scores = nn.functional.linear(contexts, vectors, self.form_bias).double().exp()
        totals = torch.zeros_like(class_probs).index_add_(1, self.form_classes, scores)
        return scores * (class_probs / totals)[:, self.form_classes]
