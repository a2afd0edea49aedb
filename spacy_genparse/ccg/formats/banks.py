"""Files of derivations: reading AUTO or the PMB's, whichever a file holds, and writing any."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from ...errors import FileError, UsageError
from ...files import PathName, display_name, read_lines
from ..derivation import Derivation
from . import auto, lambeq, parg, pmb, text, xml

WRITERS: dict[str, Callable[[Iterable[Derivation]], Iterator[str]]] = {
    "auto": auto.write,
    "parg": parg.write,
    "candc": xml.write_candc,
    "jigg": xml.write_jigg,
    "lambeq": lambeq.write,
    "derivation": text.write,
}


def read(
    path: PathName, on_invalid: Callable[[FileError], None] | None = None
) -> Iterator[auto.Item]:
    """Stream a bank. A malformed item is an error, unless `on_invalid` takes it."""
    lines = read_lines(path)
    first = next((numbered for numbered in lines if numbered[1].strip()), (0, ""))
    is_prolog = first[1].startswith((":-", "%")) or pmb.starts_term(first[1])
    for item in (pmb if is_prolog else auto).read(chain([first], lines), display_name(path)):
        if not isinstance(item, FileError):
            yield item
        elif on_invalid:
            on_invalid(item)
        else:
            raise item


def write(derivations: Iterable[Derivation], name: str) -> Iterator[str]:
    if name not in WRITERS:
        raise UsageError(f"there is no CCG format {name!r}; choose from: {', '.join(WRITERS)}")
    return WRITERS[name](derivations)
