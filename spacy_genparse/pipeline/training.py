"""Pieces of the training loop that the configs name."""

from __future__ import annotations

import random
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import IO, Any

from spacy.language import Language
from spacy.training import Example
from spacy.training.loggers import console_logger
from spacy.util import registry

from ..nn.batching import plan_batches

Log = Callable[[dict[str, Any] | None], None]


@registry.batchers("spacy_genparse.batch_by_length.v1")
def batch_by_length(
    size: int, buffer: int = 20000
) -> Callable[[Iterable[Any]], Iterator[list[Any]]]:
    """Batches of about `size` words, each of examples of like length, in random order.

    A recurrent network pays for padding, so mixed lengths would train at half the speed.
    """

    def batch(examples: Iterable[Example]) -> Iterator[list[Any]]:
        stream = iter(examples)
        while pool := list(islice(stream, buffer)):
            pool.sort(key=_annotation_size)
            batches = list(plan_batches([len(example) for example in pool], size))
            random.shuffle(batches)
            for indices in batches:
                yield [pool[i] for i in indices]

    return batch


def _annotation_size(example: Example) -> int:
    """Among sentences of one length, graphs of like size pad less too."""
    return sum(len(v) for v in example.reference.user_data.values() if isinstance(v, str))


@registry.misc("spacy_genparse.eval_frequency.v1")
def eval_frequency(max_steps: int, at_most: int) -> int:
    """How often to evaluate so that one evaluation comes at, or just before, the last step.

    spaCy saves as the best only a model that it has evaluated, which in a short run would be
    the untrained one.

    >>> [eval_frequency(steps, 500) for steps in (200, 750, 14000, 0)]
    [200, 375, 500, 500]
    """
    if 0 < max_steps <= at_most:
        return max_steps
    return min(range(at_most, at_most // 2, -1), key=lambda frequency: max_steps % frequency)


@registry.misc("spacy_genparse.share_of_steps.v1")
def share_of_steps(max_steps: int, share: float) -> int:
    """For a number of steps that must follow the length of the run."""
    return round(share * max_steps)


@registry.loggers("spacy_genparse.ConsoleLogger.v1")
def perplexity_logger(progress_bar: bool = False) -> Callable[..., tuple[Log, Callable[[], None]]]:
    """spaCy's table of scores, but for showing perplexity as it is and not as a percentage."""

    def set_up(
        nlp: Language, stdout: IO[str] = sys.stdout, stderr: IO[str] = sys.stderr
    ) -> tuple[Log, Callable[[], None]]:
        log_step, finalize = console_logger(progress_bar=progress_bar)(nlp, stdout, stderr)

        def log(info: dict[str, Any] | None) -> None:
            if info is not None and (perplexity := info["other_scores"].get("perplexity")):
                info = {
                    **info,
                    "other_scores": {**info["other_scores"], "perplexity": perplexity / 100},
                }
            log_step(info)
            if info is not None:
                stdout.flush()

        return log, finalize

    return set_up
