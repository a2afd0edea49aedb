r"""CCGbank's PARG format: a sentence's dependencies, a line each.

    <s id="1"> 1
    0   1   S[dcl]\NP   1   Owls hunt
    <\s>

The heading gives the position of the last word. A line has the argument's and the head's positions,
the head's category, the slot, and the two words. CCGbank's marks for long range are passed over.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ...errors import FileError, UsageError
from ...files import PathName, display_name, read_lines
from ..category import parse_category
from ..dependencies import Dependency
from ..derivation import Derivation
from .escaping import escape

_HEADING = re.compile(r'<s id="([^"]*)">.*')
_ROW = re.compile(r"(\d{1,9})\s+(\d{1,9})\s+(\S+)\s+(\d{1,9})(\s.*)?")
_END = "<\\s>"


def write(derivations: Iterable[Derivation]) -> Iterator[str]:
    for number, derivation in enumerate(derivations, start=1):
        words = list(map(escape, derivation.words))
        yield f'<s id="{number}"> {len(words) - 1}\n'
        for head, category, slot, argument in derivation.dependencies:
            yield f"{argument}\t{head}\t{category}\t{slot}\t{words[argument]} {words[head]}\n"
        yield _END + "\n"


def read(path: PathName) -> Iterator[tuple[str, tuple[Dependency, ...]]]:
    """Each sentence's id and dependencies."""
    name: str | None = None
    found: list[Dependency] = []
    number = 0
    try:
        for number, line in read_lines(path):  # noqa: B007  (the error names it)
            line = line.strip()
            if name is None and (heading := _HEADING.fullmatch(line)):
                name, found = heading[1], []
            elif name is not None and (row := _ROW.fullmatch(line)):
                category = parse_category(row[3]).text
                found.append(Dependency(int(row[2]), category, int(row[4]), int(row[1])))
            elif name is not None and line in (_END, "</s>"):
                yield name, tuple(sorted(found))
                name = None
            elif line:
                wanted = '<s id="...">' if name is None else f"a dependency or {_END}"
                raise UsageError(f"expected {wanted}")
        if name is not None:
            raise UsageError(f"the file ends before {_END}")
    except UsageError as error:
        raise FileError(str(error), display_name(path), number) from None
