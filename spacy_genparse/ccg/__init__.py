"""Combinatory Categorial Grammar: categories, derivations, their dependencies, and parsers."""

from .dependencies import Dependency
from .derivation import Derivation

__all__ = ["Dependency", "Derivation"]
