"""A torch network inside a Thinc model.

Thinc's own `PyTorchShim` cannot be used: it switches the module to training mode after each
prediction, which breaks threads, ignores weight averaging, and saves with pickle.
"""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import torch
from thinc.api import Optimizer, Shim

from ..nn import weights
from ..nn.devices import CPU, choose_device
from ..nn.dropout import set_dropout
from ..nn.network import Network

_AVERAGE_DECAY = 0.999


class _Process:
    """What this process must know to survive a fork."""

    lock = threading.RLock()
    is_forked = False
    shims: ClassVar[weakref.WeakSet[NetworkShim]] = weakref.WeakSet()

    @classmethod
    def before_fork(cls) -> None:
        cls.lock.acquire()
        for shim in cls.shims:
            if shim._model is not None and shim._model.device != CPU:
                shim.saved_for_fork = shim.to_bytes()

    @classmethod
    def in_parent(cls) -> None:
        for shim in cls.shims:
            shim.saved_for_fork = None
        cls.lock.release()

    @classmethod
    def in_child(cls) -> None:
        cls.lock = threading.RLock()
        cls.is_forked = True
        if cls.shims:
            # The parent's thread pool is gone, and torch would wait for it for ever.
            torch.set_num_threads(1)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_Process.before_fork,
        after_in_parent=_Process.in_parent,
        after_in_child=_Process.in_child,
    )


class NetworkShim(Shim):
    """Starts empty. It is filled by training, by loading, or on first use from `packaged`."""

    _model: Network | None
    _optimizer: torch.optim.AdamW | None

    def __init__(self, network_class: type[Network], settings: Any) -> None:
        super().__init__(None)
        self.network_class = network_class
        self.settings = settings
        self.packaged: Path | None = None
        self.device = "auto"
        self.saved_for_fork: bytes | None = None
        self._placed_for: str | None = None
        self._updates = 0
        self.rate_factor = 1.0  # of the optimizer's learning rate
        _Process.shims.add(self)

    @property
    def labels(self) -> tuple[str, ...]:
        """Does not load the weights."""
        if self._model is not None:
            return self._model.labels
        return weights.read_labels(self.packaged) if self.packaged else ()

    def network(self) -> Network | None:
        """The network on its device, in evaluation mode."""
        with _Process.lock:
            if _Process.is_forked and self.saved_for_fork is not None:
                # A forked child cannot touch its parent's GPU tensors, not even to free them.
                self._unreachable = self._model, self._optimizer
                self.from_bytes(self.saved_for_fork)
                self.saved_for_fork = None
            network = self._loaded()
            setting = "cpu" if _Process.is_forked else self.device
            if network is not None and self._placed_for != setting:
                network.to(choose_device(setting))
                self._placed_for, self._optimizer = setting, None
            return network

    def _loaded(self) -> Network | None:
        with _Process.lock:
            if self._model is None and self.packaged:
                self.replace(weights.load_file(self.packaged, self.network_class))
            return self._model

    def replace(self, network: Network | None) -> None:
        with _Process.lock:
            self._model = network if network is None else network.eval()
            self._placed_for, self._optimizer, self._updates = None, None, 0

    @contextmanager
    def training(self, dropout: float) -> Iterator[None]:
        assert self._model is not None
        set_dropout(self._model, dropout)
        self._model.train()
        try:
            with torch.enable_grad():
                yield
        finally:
            self._model.eval()

    def finish_update(self, optimizer: Optimizer) -> None:
        """Take a step with Thinc's settings but torch's fused AdamW, which is much faster."""
        parameters = list(self._model.parameters()) if self._model is not None else []
        if all(parameter.grad is None for parameter in parameters):
            return
        if self._optimizer is None:
            self._optimizer = torch.optim.AdamW(parameters, fused=True)
        self._optimizer.param_groups[0].update(
            lr=self.rate_factor * optimizer.learn_rate,
            betas=(optimizer.b1, optimizer.b2),
            eps=optimizer.eps,
            weight_decay=optimizer.L2,
        )
        norm = torch.nn.utils.clip_grad_norm_(parameters, optimizer.grad_clip or torch.inf)
        # One step with a NaN would ruin every weight.
        if norm.isfinite():
            self._optimizer.step()
            if optimizer.averages is not None:
                self._update_averages(optimizer.averages)
        self._optimizer.zero_grad()

    @torch.no_grad()
    def _update_averages(self, averages: dict[Any, Any]) -> None:
        assert self._model is not None
        self._updates += 1
        decay = min(_AVERAGE_DECAY, self._updates / (self._updates + 9))
        for name, parameter in self._model.named_parameters():
            if self._updates > 1 and self._key(name) in averages:
                average = averages[self._key(name)].to(parameter.device)
                averages[self._key(name)] = average.lerp_(parameter, 1 - decay)
            else:
                averages[self._key(name)] = parameter.detach().clone()

    def _key(self, name: str) -> tuple[int, str]:
        # Shims and Thinc's layers are numbered apart, so the number alone could clash.
        return self.id, f"spacy_genparse/{name}"

    @contextmanager
    def use_params(self, params: dict[Any, Any]) -> Iterator[None]:
        named = self._model.named_parameters() if self._model is not None and self._updates else ()
        swapped = [
            (parameter, parameter.detach().clone(), params[self._key(name)])
            for name, parameter in named
            if self._key(name) in params
        ]
        # `data` is asked for each time, since cuDNN may move the weights meanwhile.
        try:
            for parameter, _, average in swapped:
                parameter.data.copy_(average)
            yield
        finally:
            for parameter, original, _ in swapped:
                parameter.data.copy_(original)

    def to_device(self, device_type: str, device_id: int) -> None:
        self.device = "cpu" if device_type == "cpu" else f"cuda:{device_id}"

    def to_bytes(self) -> bytes:
        if _Process.is_forked and self.saved_for_fork is not None:
            return self.saved_for_fork
        network = self._loaded()
        return b"" if network is None else weights.dump(network)

    def from_bytes(self, data: bytes) -> NetworkShim:
        self.replace(weights.load(data, self.network_class) if data else None)
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.network_class, self.settings), (self.to_bytes(), self.device)

    def __setstate__(self, state: tuple[bytes, str]) -> None:
        data, self.device = state
        self.from_bytes(data)
