"""Getting the pipeline that a command runs."""

from __future__ import annotations

from typing import TypeVar

import spacy
from spacy.language import Language

from ..errors import UsageError
from ..nn.devices import choose_device
from ..pipeline.component import SentenceComponent
from ..pipeline.genparser import GenParser
from ..pipeline.loading import open_pipeline

C = TypeVar("C", bound=SentenceComponent)


def load_pipeline(
    model: str | None = None,
    *,
    component: type[SentenceComponent] = GenParser,
    lookahead: bool | None = None,
    device: str | None = None,
) -> Language:
    """A trained pipeline that has `component`, by path or package name, or the packaged one.

    Settings that are None stay as the pipeline has them.
    """
    if device is not None:
        choose_device(device)
    if model is None:
        nlp = spacy.blank("en")
        nlp.add_pipe(component.factory_name)
    else:
        nlp = open_pipeline(model)
    find_component(nlp, component)
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, SentenceComponent):
            pipe.device = device or pipe.device
        if isinstance(pipe, GenParser) and lookahead is not None:
            pipe.lookahead = lookahead
    return nlp


def find_component(nlp: Language, kind: type[C]) -> C:
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, kind):
            return pipe
    raise UsageError(f"the pipeline has no {kind.factory_name} component")
