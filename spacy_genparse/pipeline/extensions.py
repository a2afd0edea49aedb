"""The `._` attributes. All are getters, so the Doc holds nothing but plain data."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from spacy.tokens import Doc, Span, Token

from ..errors import UsageError
from . import ccg_annotations as ccg
from . import dependency_annotations as dependency
from .graph_annotations import DEFAULT_EXTENSION, get_graph

_Getter = tuple[type[Doc] | type[Span] | type[Token], str, Callable[[Any], Any]]

_GETTERS: list[_Getter] = [
    (Token, "surprisal", dependency.token_surprisal),
    (Span, "end_surprisal", dependency.end_surprisal),
    (Span, "log_prob", dependency.span_log_prob),
    (Span, "parsed_in_pieces", dependency.parsed_in_pieces),
    (Span, "dependency_arcs", dependency.dependency_arcs),
    (Doc, "log_prob", dependency.doc_log_prob),
    (Doc, "dependency_arcs", dependency.dependency_arcs),
    (Token, "ccg_category", ccg.token_category),
    (Span, "ccg_derivation", ccg.span_derivation),
    (Doc, "ccg_derivations", ccg.doc_derivations),
]


def register_extensions(*, force: bool = False, graph_extensions: Iterable[str] = ()) -> None:
    """See `spacy_genparse.register_extensions`."""
    getters = list(_GETTERS)
    for name in DEFAULT_EXTENSION, *graph_extensions:
        if not name.isidentifier() or any(name == taken for _, taken, _ in _GETTERS):
            raise UsageError(f"a graph's extension must be an identifier of its own, not {name!r}")
        getters += (Doc, name, partial(get_graph, name)), (Span, name, partial(get_graph, name))
    for owner, name, getter in getters:
        is_taken = owner.has_extension(name) and not force
        if is_taken and _module_of(owner.get_extension(name)[2]) != _module_of(getter):
            raise UsageError(
                f"other code has registered the extension {owner.__name__}._.{name}; rename "
                "it, or call spacy_genparse.register_extensions(force=True) to replace it"
            )
    for owner, name, getter in getters:
        owner.set_extension(name, getter=getter, force=True)


def _module_of(getter: Any) -> str | None:
    """Getters are told apart by name, since reloading a module makes new functions."""
    return getattr(getattr(getter, "func", getter), "__module__", None)
