"""PENMAN notation, laid out as PyDelphin's `dmrspenman` has it, but with no node left out."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from typing import Any

import penman

from ..graph import Edge, Graph, Node
from ..structure import NO_SPAN

_SYMBOL = re.compile(r'[^\s"()/:~#][^\s"()/:~]*')


def encode(graph: Graph, metadata: dict[str, str] | None = None) -> str:
    """Sentences go under one `multi-sentence` node, and loose parts under `:unconnected`."""
    branches = {node.id: _attributes(node) for node in graph.nodes}
    touching: dict[int, list[Edge]] = defaultdict(list)
    for edge in graph.edges:
        touching[edge.source.id].append(edge)
        touching[edge.target.id].append(edge)
    placed: set[int] = set()
    written: set[Edge] = set()

    def tree_from(root: Node) -> Any:
        """Breadth first, which keeps the nesting shallow."""
        placed.add(root.id)
        queue = [root]
        for node in queue:
            for edge in touching[node.id]:
                is_forward = edge.source.id == node.id
                other = edge.target if is_forward else edge.source
                if edge in written or (other.id in placed and not is_forward):
                    continue
                written.add(edge)
                parts = edge.role, edge.post, None if is_forward else "of"
                role = ":" + "-".join(filter(None, parts))
                value: Any = _name(other)
                if other.id not in placed:
                    placed.add(other.id)
                    queue.append(other)
                    value = value, branches[other.id]
                branches[node.id].append((role, value))
        return _name(root), branches[root.id]

    trees = [tree_from(top) for top in graph.tops]
    numbered = [(f":snt{number}", tree) for number, tree in enumerate(trees, start=1)]
    root = trees[0] if len(trees) == 1 else ("m", [("/", "multi-sentence"), *numbered])
    for node in graph.nodes:
        if node.id not in placed:
            root[1].append((":unconnected", tree_from(node)))
    return penman.format(penman.Tree(root, metadata), indent=2)


def _name(node: Node) -> str:
    return f"{node.type or 'q'}{node.id}"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _attributes(node: Node) -> list[tuple[str, Any]]:
    concept = node.predicate if _SYMBOL.fullmatch(node.predicate) else _quoted(node.predicate)
    attributes = [("/", concept)]
    if node.cfrom != NO_SPAN:
        attributes.append((":lnk", f'"<{node.cfrom}:{node.cto}>"'))
    if node.constant is not None:
        attributes.append((":carg", _quoted(node.constant)))
    if node.type:
        attributes.append((":cvarsort", node.type))
    return attributes + [(f":{name.lower()}", value) for name, value in node.properties.items()]
