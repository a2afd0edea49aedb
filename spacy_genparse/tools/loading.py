"""Getting the pipeline that a command runs."""

from __future__ import annotations

import spacy
from spacy.language import Language

from ..errors import UsageError
from ..nn.devices import choose_device
from ..pipeline.genparser import GenParser


def load_pipeline(
    model: str | None = None, *, lookahead: bool | None = None, device: str | None = None
) -> Language:
    """A trained pipeline by path or package name, or the packaged English parser.

    Settings that are None stay as the pipeline has them.
    """
    if device is not None:
        choose_device(device)
    if model is None:
        nlp = spacy.blank("en")
        nlp.add_pipe("genparser")
    else:
        try:
            nlp = spacy.load(model)
        except Exception as error:  # spaCy raises many kinds for a damaged pipeline
            cause = " ".join(str(error).split())
            raise UsageError(f"cannot load the pipeline {model!r}: {cause}") from None
    parsers = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, GenParser)]
    if not parsers:
        raise UsageError(f"the pipeline {model!r} has no genparser component")
    for parser in parsers:
        parser.lookahead = parser.lookahead if lookahead is None else lookahead
        parser.device = device or parser.device
    return nlp
