"""The `._` attributes. All are getters, so the Doc holds nothing but plain data."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from spacy.tokens import Doc, Span, Token

from ..errors import UsageError
from . import dependency_annotations as dependency

_GETTERS: list[tuple[type[Doc] | type[Span] | type[Token], str, Callable[[Any], Any]]] = [
    (Token, "surprisal", dependency.token_surprisal),
    (Span, "end_surprisal", dependency.end_surprisal),
    (Span, "log_prob", dependency.span_log_prob),
    (Span, "parsed_in_pieces", dependency.parsed_in_pieces),
    (Span, "dependency_arcs", dependency.dependency_arcs),
    (Doc, "log_prob", dependency.doc_log_prob),
    (Doc, "dependency_arcs", dependency.dependency_arcs),
]


def register_extensions(*, force: bool = False) -> None:
    """See `spacy_genparse.register_extensions`."""
    for owner, name, getter in _GETTERS:
        if owner.has_extension(name) and not force:
            _, _, other_getter, _ = owner.get_extension(name)
            # By name, since reloading a module makes new functions.
            if getattr(other_getter, "__module__", None) != getter.__module__:
                raise UsageError(
                    f"other code has registered the extension {owner.__name__}._.{name}; rename "
                    "it, or call spacy_genparse.register_extensions(force=True) to replace it"
                )
    for owner, name, getter in _GETTERS:
        owner.set_extension(name, getter=getter, force=True)
