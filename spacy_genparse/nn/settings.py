"""The settings that every network has. They are saved with its weights."""

from __future__ import annotations

from dataclasses import dataclass

from ..errors import UsageError


@dataclass(frozen=True)
class NetworkSettings:
    word_width: int
    feature_width: int
    feature_rows: int
    width: int
    depth: int
    scorer_width: int
    min_count: int

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            least = 0 if name.endswith(("_weight", "_heads", "_window")) else 1
            if not isinstance(value, str) and not value >= least:
                raise UsageError(f"{name} must be at least {least}, not {value}")
