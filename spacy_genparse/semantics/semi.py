"""Argument frames, from a grammar's semantic interface (SEM-I)."""

from __future__ import annotations

import warnings

from ..errors import FileError
from ..files import PathName

# Each predicate's possible roles with their variable types, such as "ARG1:x ARG2:h ARG2:x".
Frames = dict[str, str]

_NOT_EDGES = ("ARG0", "BODY", "CARG")


def read_frames(path: PathName) -> Frames:
    """`path` is the top file, such as erg.smi, which includes the others."""
    from delphin import semi
    from delphin.exceptions import PyDelphinException

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", semi.SemIWarning)
            predicates = semi.load(path).predicates
    except OSError as error:
        raise FileError(f"cannot be read: {error.strerror}", error.filename or path) from None
    except (PyDelphinException, ValueError, RecursionError) as error:
        cause = getattr(error, "message", None) or error
        raise FileError(
            f"this is no SEM-I: {cause}", path, getattr(error, "lineno", None)
        ) from None
    frames = {}
    for predicate in predicates:
        if synopses := predicates[predicate]:
            roles = (role for synopsis in synopses for role in synopsis)
            atoms = {f"{role.name}:{role.value}" for role in roles if role.name not in _NOT_EDGES}
            frames[predicate] = " ".join(sorted(atoms))
    if not frames:
        raise FileError("this is no SEM-I: it lists no predicates", path)
    return frames
