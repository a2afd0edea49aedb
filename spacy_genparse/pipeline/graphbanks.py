"""Reading sentences with gold graphs into spaCy's Examples."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry
from spacy.vocab import Vocab

from ..errors import UsageError
from ..files import PathName
from ..semantics.graph import SentenceGraph
from ..semantics.structure import DMRS, EDS
from .corpora import Corpus, OnInvalid, as_paths
from .graph_annotations import GOLD
from .sentences import mark_sentences


class Graphbank(Corpus[SentenceGraph]):
    """A corpus reader that gives one Example for each item, which counts as one sentence."""

    suffixes = (".jsonl", ".mrs")

    def __init__(
        self, paths: Sequence[PathName], *, framework: str = DMRS, skip_invalid: bool = False
    ) -> None:
        if framework not in (DMRS, EDS):
            raise UsageError(f"framework must be {DMRS!r} or {EDS!r}, not {framework!r}")
        super().__init__(paths, skip_invalid)
        self.framework = framework

    def __call__(self, nlp: Language) -> Iterator[Example]:
        return (gold_example(nlp, item) for item in self.items(nlp.vocab))

    @staticmethod
    def is_one_source(folder: PathName) -> bool:
        from ..semantics.formats import banks  # PyDelphin is imported on first use

        return banks.is_profile(folder)

    def read(self, path: PathName, vocab: Vocab, on_invalid: OnInvalid) -> Iterator[SentenceGraph]:
        from ..semantics.formats import banks

        parts = sorted(Path(path).iterdir()) if os.path.isdir(path) else [Path(path)]
        if on_invalid or not all(part.is_file() for part in parts):
            return banks.read(path, self.framework, on_invalid)
        version = tuple((s.st_ino, s.st_size, s.st_mtime_ns) for s in map(os.stat, parts))
        return iter(_read_whole(str(path), self.framework, version))


# Converting MRS is slow, and `spacy train` makes its readers twice and reads the dev set often.
@lru_cache(maxsize=128)
def _read_whole(path: str, framework: str, version: Hashable) -> list[SentenceGraph]:
    from ..semantics.formats import banks

    return list(banks.read(path, framework))


def gold_example(nlp: Language, item: SentenceGraph) -> Example:
    doc = nlp.make_doc(item.text)
    mark_sentences(doc, [0])
    reference = doc.copy()
    GOLD.write(reference, 0, doc[:].end_char, item.text, item.structure.to_data())
    return Example(doc, reference)


@registry.readers("spacy_genparse.Graphbank.v1")
def read_graphbank(
    path: str | list[str] | None, framework: str = DMRS, skip_invalid: bool = False
) -> Callable[[Language], Iterator[Example]]:
    """`path` is a file, a profile, a folder of either, or a list of those."""
    return Graphbank(as_paths(path), framework=framework, skip_invalid=skip_invalid)
