"""The training configs that ship with the package."""

from __future__ import annotations

from pathlib import Path

from ..errors import UsageError

_PACKAGE = Path(__file__).parent.parent
# Building the package moves them inside it; in a checkout they are beside it.
_FOLDER = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def config_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.cfg"))


def read_config(name: str) -> str:
    name = name.removesuffix(".cfg")
    if name not in config_names():
        raise UsageError(f"there is no config {name!r}; choose from: {', '.join(config_names())}")
    return (_FOLDER / f"{name}.cfg").read_text(encoding="utf-8")
