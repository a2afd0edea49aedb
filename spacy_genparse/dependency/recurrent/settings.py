"""The recurrent model's own settings."""

from __future__ import annotations

from dataclasses import dataclass

from ...nn.settings import NetworkSettings


@dataclass(frozen=True)
class Settings(NetworkSettings):
    lookahead_width: int
    lookahead_depth: int
    max_vocabulary: int
    generative_weight: float
    marginal_weight: float
