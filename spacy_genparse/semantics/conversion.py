"""To and from PyDelphin's objects, which do the conversions between frameworks."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from delphin import dmrs, eds, mrs
from delphin.exceptions import PyDelphinWarning
from delphin.lnk import Lnk

from .graph import FIRST_ID, SentenceGraph
from .structure import DMRS, EDS, NO_SPAN, Link, Predication, Sort, Structure


class _DistinctNode(dmrs.Node):
    """PyDelphin finds the top's scope by equality, which takes a like node for the top."""

    __eq__ = object.__eq__
    __hash__ = object.__hash__


@contextmanager
def _quietly() -> Iterator[None]:
    """Gold data has the grammar's irregularities, and PyDelphin warns of each."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PyDelphinWarning)
        yield


def from_mrs(source: mrs.MRS, framework: str) -> Structure:
    with _quietly():
        graph: Any = dmrs.from_mrs(source) if framework == DMRS else eds.from_mrs(source)
    places = {node.id: place for place, node in enumerate(graph.nodes)}
    if framework == DMRS:
        links = [Link(places[e.start], places[e.end], e.role, e.post) for e in graph.links]
    else:
        links = [Link(places[source], places[target], role) for source, role, target in graph.edges]
    nodes = []
    for node in graph.nodes:
        start, end = (node.cfrom, node.cto) if 0 <= node.cfrom < node.cto else (NO_SPAN, NO_SPAN)
        sort = Sort(node.type, tuple(sorted(node.properties.items())))
        nodes.append(Predication(node.predicate, start, end, node.carg, sort))
    index = places.get(graph.index) if framework == DMRS else None
    return Structure(framework, nodes, links, places.get(graph.top), index)


def to_dmrs(sentence: SentenceGraph, node_class: type[dmrs.Node] = dmrs.Node) -> dmrs.DMRS:
    structure = sentence.structure
    top, index = (None if n is None else FIRST_ID + n for n in (structure.top, structure.index))
    nodes = [
        node_class(number, predicate, kind, dict(properties), constant, Lnk.charspan(start, end))
        for number, (predicate, start, end, constant, (kind, properties)) in enumerate(
            structure.nodes, FIRST_ID
        )
    ]
    links = [
        dmrs.Link(FIRST_ID + source, FIRST_ID + target, role, post or dmrs.NEQ_POST)
        for source, target, role, post in structure.links
    ]
    # PyDelphin's SimpleDMRS writer does not escape the sentence.
    surface = _one_line(sentence.text).replace('"', "”").replace("\\", "∖")
    return dmrs.DMRS(top, index, nodes, links, Lnk.charspan(0, len(sentence.text)), surface)


def _one_line(text: str) -> str:
    """Line breaks and control characters, which several formats cannot hold, become spaces."""
    return re.sub(r"[\x00-\x1f\x85\u2028\u2029\ufffe\uffff]", " ", text)


def to_mrs(sentence: SentenceGraph) -> mrs.MRS:
    result = mrs.from_dmrs(to_dmrs(sentence, _DistinctNode))
    result.surface = _one_line(sentence.text)
    return result


def to_eds(sentence: SentenceGraph) -> eds.EDS:
    structure = sentence.structure
    if structure.framework != EDS and structure.nodes:
        with _quietly():
            return eds.from_mrs(to_mrs(sentence))
    ids = [f"{node.sort.type or '_'}{n}" for n, node in enumerate(structure.nodes, start=1)]
    nodes = [
        eds.Node(name, predicate, kind, {}, dict(properties), constant, Lnk.charspan(start, end))
        for name, (predicate, start, end, constant, (kind, properties)) in zip(
            ids, structure.nodes, strict=True
        )
    ]
    for source, target, role, _ in structure.links:
        nodes[source].edges[role] = ids[target]
    top = None if structure.top is None else ids[structure.top]
    return eds.EDS(top, nodes, Lnk.charspan(0, len(sentence.text)), _one_line(sentence.text))
