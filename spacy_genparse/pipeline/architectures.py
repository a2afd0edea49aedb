"""The models that a config can name.

Each is a Thinc model that holds a torch network in a shim, and may have a `tok2vec` layer.
Calling it runs that layer alone; the component then hands the vectors to the network.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from spacy.tokens import Doc
from spacy.util import registry
from thinc.api import Model
from thinc.types import Floats2d

from ..dependency.recurrent.model import RecurrentModel
from ..dependency.recurrent.settings import Settings
from ..nn.network import Network
from ..semantics.node_model import NodeModel, NodeSettings
from ..semantics.stack_model import StackModel, StackSettings
from .shim import NetworkShim


def wrap_network(network_class: type[Network], settings: Any, tok2vec: Model | None) -> Model:
    return Model(
        network_class.kind,
        _forward,
        init=_initialize,
        layers=[] if tok2vec is None else [tok2vec],
        refs={"tok2vec": tok2vec},
        shims=[NetworkShim(network_class, settings)],
    )


def _forward(model: Model, docs: list[Doc], is_train: bool) -> tuple[Any, Callable[..., Any]]:
    return model.layers[0](docs, is_train) if model.layers else (None, lambda _: [])


def _initialize(model: Model, X: list[Doc] | None = None, Y: None = None) -> None:
    for layer in model.layers:
        layer.initialize(X=X)


@registry.architectures("spacy_genparse.RecurrentArcHybrid.v1")
def recurrent_arc_hybrid(
    tok2vec: Model[list[Doc], list[Floats2d]] | None = None,
    word_width: int = 128,
    feature_width: int = 96,
    feature_rows: int = 16384,
    width: int = 256,
    depth: int = 2,
    lookahead_width: int = 192,
    lookahead_depth: int = 2,
    scorer_width: int = 128,
    min_count: int = 2,
    max_vocabulary: int = 50000,
    generative_weight: float = 0.5,
    marginal_weight: float = 0.0,
) -> Model:
    """The recurrent generative arc-hybrid parser. docs/training.md explains the settings."""
    settings = Settings(
        word_width=word_width,
        feature_width=feature_width,
        feature_rows=feature_rows,
        width=width,
        depth=depth,
        lookahead_width=lookahead_width,
        lookahead_depth=lookahead_depth,
        scorer_width=scorer_width,
        min_count=min_count,
        max_vocabulary=max_vocabulary,
        generative_weight=float(generative_weight),
        marginal_weight=float(marginal_weight),
    )
    return wrap_network(RecurrentModel, settings, tok2vec)


@registry.architectures("spacy_genparse.NodePointerGraph.v1")
def node_pointer_graph(
    tok2vec: Model[list[Doc], list[Floats2d]] | None = None,
    word_width: int = 88,
    feature_width: int = 96,
    feature_rows: int = 8192,
    width: int = 192,
    depth: int = 2,
    node_width: int = 256,
    scorer_width: int = 128,
    min_count: int = 2,
    node_depth: int = 2,
    attention_heads: int = 4,
    particle_window: int = 8,
) -> Model:
    """The graph parser that takes one step a node."""
    settings = NodeSettings(
        word_width=word_width,
        feature_width=feature_width,
        feature_rows=feature_rows,
        width=width,
        depth=depth,
        node_width=node_width,
        scorer_width=scorer_width,
        min_count=min_count,
        node_depth=node_depth,
        attention_heads=attention_heads,
        particle_window=particle_window,
    )
    return wrap_network(NodeModel, settings, tok2vec)


@registry.architectures("spacy_genparse.StackArcEagerGraph.v1")
def stack_arc_eager_graph(
    tok2vec: Model[list[Doc], list[Floats2d]] | None = None,
    word_width: int = 88,
    feature_width: int = 96,
    feature_rows: int = 8192,
    width: int = 192,
    depth: int = 2,
    node_width: int = 192,
    scorer_width: int = 128,
    min_count: int = 2,
    order: str = "monotone",
    attention_heads: int = 4,
    particle_window: int = 8,
) -> Model:
    """The arc-eager graph parser with a stack-based decoder."""
    settings = StackSettings(
        word_width=word_width,
        feature_width=feature_width,
        feature_rows=feature_rows,
        width=width,
        depth=depth,
        node_width=node_width,
        scorer_width=scorer_width,
        min_count=min_count,
        order=order,
        attention_heads=attention_heads,
        particle_window=particle_window,
    )
    return wrap_network(StackModel, settings, tok2vec)
