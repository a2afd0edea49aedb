"""Semantic graphs: their types, formats, lexicon and parsers."""

from .graph import Edge, Graph, Node

__all__ = ["Edge", "Graph", "Node"]
