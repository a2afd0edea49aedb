"""What every trainable network offers, so that one shim can train and save any of them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

N = TypeVar("N", bound="Network")


class Blueprint(NamedTuple):
    """All that is needed to rebuild a network, but for its parameters."""

    data: dict[str, Any]  # plain JSON; "labels" lists the labels that the network gives
    arrays: dict[str, np.ndarray]


class Network(nn.Module, ABC):
    """A torch module that can rebuild itself from plain data."""

    kind: ClassVar[str]  # names the class in saved weights, so it never changes
    vector_width: int  # of the outside word vectors that it takes; 0 for none

    @classmethod
    @abstractmethod
    def for_data(cls: type[N], gold: Sequence[Any], settings: Any, vector_width: int) -> N:
        """A new network, with the vocabulary and labels of the gold data."""

    @classmethod
    @abstractmethod
    def from_blueprint(cls: type[N], blueprint: Blueprint) -> N: ...

    @abstractmethod
    def blueprint(self) -> Blueprint: ...

    @property
    @abstractmethod
    def labels(self) -> tuple[str, ...]: ...

    @abstractmethod
    def loss(self, gold: Sequence[Any], vectors: Sequence[Tensor] | None) -> Tensor:
        """The loss, summed over sentences. `vectors` has a row for each of their words."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device
