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

from ..ccg.lstm_model import LSTMModel, LSTMSettings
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


def _build(
    network_class: type[Network], settings_class: type, /, tok2vec: Model | None, **settings: Any
) -> Model:
    """An architecture's arguments, but for `tok2vec`, are its network's settings."""
    weights = {name: float(value) for name, value in settings.items() if name.endswith("_weight")}
    return wrap_network(network_class, settings_class(**settings | weights), tok2vec)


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
    return _build(RecurrentModel, Settings, **locals())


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
    return _build(NodeModel, NodeSettings, **locals())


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
    return _build(StackModel, StackSettings, **locals())


@registry.architectures("spacy_genparse.LSTMShiftReduce.v1")
def lstm_shift_reduce(
    tok2vec: Model[list[Doc], list[Floats2d]] | None = None,
    word_width: int = 88,
    feature_width: int = 96,
    feature_rows: int = 8192,
    width: int = 192,
    depth: int = 2,
    scorer_width: int = 192,
    min_count: int = 4,
    attention_heads: int = 4,
    stack_width: int = 64,
) -> Model:
    """The CCG parser with four LSTM stacks."""
    return _build(LSTMModel, LSTMSettings, **locals())
