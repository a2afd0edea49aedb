"""A stream of sentences' graphs as text that the format's own reader takes back."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from typing import Any

from ...errors import UsageError
from ..graph import Graph


def _for_simpledmrs(graph: Graph) -> Any:
    """Its reader takes no "/" or "=" in a predicate, and an unknown word's has a "/"."""
    dmrs = graph.to_dmrs()
    for node in dmrs.nodes:
        node.predicate = node.predicate.replace("/", "%2f").replace("=", "%3d")
    return dmrs


# What each of PyDelphin's codecs takes.
_CODECS: dict[str, Callable[[Graph], Any]] = {
    **dict.fromkeys(["simplemrs", "mrsjson", "mrx"], Graph.to_mrs),
    "simpledmrs": _for_simpledmrs,
    **dict.fromkeys(["dmrsjson", "dmrx"], Graph.to_dmrs),
    **dict.fromkeys(["eds", "edsjson"], Graph.to_eds),
}
FORMATS = (*_CODECS, "penman", "jsonl")


def write(graphs: Iterable[Graph], name: str) -> Iterator[str]:
    """Each graph is of one sentence."""
    if name not in FORMATS:
        raise UsageError(f"there is no graph format {name!r}; choose from: {', '.join(FORMATS)}")
    if name == "penman":
        from . import penman

        for number, graph in enumerate(graphs, start=1):
            text = " ".join(graph.sentences[0].text.split()).replace("::", ": :")
            flags = {"parsed_in_pieces": "true"} if graph.parsed_in_pieces else {}
            yield penman.encode(graph, {"id": str(number), "snt": text, **flags}) + "\n\n"
    elif name == "jsonl":
        from delphin.codecs import simplemrs

        for number, graph in enumerate(graphs, start=1):
            item = {
                "id": str(number),
                "text": graph.sentences[0].text,
                "mrs": simplemrs.encode(graph.to_mrs()),
                **({"parsed_in_pieces": True} if graph.parsed_in_pieces else {}),
            }
            yield json.dumps(item, ensure_ascii=False) + "\n"
    else:
        codec = import_module(f"delphin.codecs.{name}")
        yield getattr(codec, "HEADER", "")
        separator = ",\n" if name.endswith("json") else "\n" if name.endswith("x") else "\n\n"
        for number, graph in enumerate(graphs):
            encoded = codec.encode(_CODECS[name](graph), indent=not name.endswith("json") or None)
            if name in ("mrsjson", "edsjson"):  # their writers leave the sentence out
                data = {**json.loads(encoded), "surface": graph.sentences[0].text}
                encoded = json.dumps(data, ensure_ascii=False)
            yield separator * bool(number) + encoded.strip()
        yield getattr(codec, "FOOTER", "") + "\n"
