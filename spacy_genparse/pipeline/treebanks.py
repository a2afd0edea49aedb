"""Reading treebanks, as CoNLL-U or `.spacy` files, into spaCy's Examples."""

from __future__ import annotations

import logging
import os
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.util import registry
from spacy.vocab import Vocab

from ..dependency import conllu
from ..dependency.retokenize import retokenize
from ..dependency.trees import Tree
from ..errors import FileError, TrainingDataError, UsageError
from ..files import PathName, content_suffix

logger = logging.getLogger("spacy")

CONLLU_SUFFIXES = (".conllu", ".conll")
_SUFFIXES = (*CONLLU_SUFFIXES, ".spacy")
_MAX_PARAGRAPH = 200  # sentences; some treebanks mark no paragraphs
_SAMPLE_SIZE = 200  # sentences, by which the tokenizer is judged
_MIN_AGREEMENT = 0.8
_FEATURES = re.compile(r"[^=|]+=[^=|]+(\|[^=|]+=[^=|]+)*")
_TOKEN_SOURCES = ("gold", "tokenizer", "mixed")


class Treebank:
    """A corpus reader that gives one Example for each sentence.

    `tokens` says what the pipeline is given: the "gold" words, the "tokenizer"'s tokens of
    the text, or, if "mixed", each in turn.
    """

    def __init__(
        self, paths: Sequence[PathName], *, tokens: str = "gold", skip_invalid: bool = False
    ) -> None:
        if tokens not in _TOKEN_SOURCES:
            raise UsageError(f"tokens must be one of {', '.join(_TOKEN_SOURCES)}, not {tokens!r}")
        self.paths = paths
        self.tokens = tokens
        self.skip_invalid = skip_invalid
        self.invalid: dict[str, None] = {}  # the messages, in order; training reads many times

    def __call__(self, nlp: Language) -> Iterator[Example]:
        items = self._items(nlp.vocab)
        sample = list(islice(items, _SAMPLE_SIZE))
        mixes = self.tokens == "mixed" and _tokenizer_fits(nlp, sample)
        for number, item in enumerate(chain(sample, items)):
            if self.tokens == "tokenizer" or (mixes and number % 2):
                reference = item if isinstance(item, Doc) else _surface_doc(nlp.vocab, [item])
                yield Example(nlp.make_doc(reference.text), reference)
            else:
                reference = item if isinstance(item, Doc) else _gold_doc(nlp.vocab, item)
                yield Example(_unannotated(reference), reference)

    def paragraphs(self, nlp: Language) -> Iterator[Example]:
        """Running text, for scoring with the pipeline's own tokens and sentences."""
        for items in _group_paragraphs(self._items(nlp.vocab)):
            reference = items if isinstance(items, Doc) else _surface_doc(nlp.vocab, items)
            yield Example(nlp.make_doc(reference.text), reference)

    def _items(self, vocab: Vocab) -> Iterator[conllu.Sentence | Doc]:
        before = len(self.invalid)
        is_empty = True
        for path in _find_files(self.paths):
            for item in self._read(path, vocab):
                is_empty = False
                yield item
        if is_empty:
            raise TrainingDataError(f"{', '.join(map(str, self.paths))}: no usable sentences")
        if len(self.invalid) > before:
            logger.warning("Malformed sentences skipped: %d", len(self.invalid))

    def _read(self, path: PathName, vocab: Vocab) -> Iterator[conllu.Sentence | Doc]:
        if content_suffix(path) == ".spacy":
            return _read_docs(path, vocab)
        return conllu.read(path, on_invalid=self._skip if self.skip_invalid else None)

    def _skip(self, error: FileError) -> None:
        if str(error) not in self.invalid:
            self.invalid[str(error)] = None
            logger.warning("Skipping %s", error)


@registry.readers("spacy_genparse.Treebank.v1")
def read_treebank(
    path: str | list[str] | None, tokens: str = "gold", skip_invalid: bool = False
) -> Callable[[Language], Iterator[Example]]:
    """`path` is a file, a folder of files, or a list of either."""
    paths = [path] if isinstance(path, str | os.PathLike) else path or []
    return Treebank(paths, tokens=tokens, skip_invalid=skip_invalid)


def _tokenizer_fits(nlp: Language, sample: Sequence[conllu.Sentence | Doc]) -> bool:
    """It does not for a language without spaces that has no word segmenter."""
    found = total = 0
    for item in sample:
        gold = item if isinstance(item, Doc) else _surface_doc(nlp.vocab, [item])
        words, tokens = (Counter(t.text for t in doc) for doc in (gold, nlp.make_doc(gold.text)))
        found, total = found + (words & tokens).total(), total + words.total()
    if found < _MIN_AGREEMENT * total:
        logger.warning(
            "The tokenizer finds only %d%% of the treebank's words, so only gold words are used",
            100 * found / total,
        )
    return found >= _MIN_AGREEMENT * total


def _find_files(paths: Sequence[PathName]) -> Iterator[PathName]:
    if not paths:
        raise UsageError("no treebank was given; set --paths.train and --paths.dev")
    for path in paths:
        if not os.path.isdir(path):
            yield path
            continue
        files = [
            file
            for file in sorted(Path(path).rglob("*"))
            if content_suffix(file) in _SUFFIXES
            and file.is_file()
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
        ]
        if not files:
            raise FileError(f"the folder has no {', '.join(_SUFFIXES)} file", path)
        yield from files


def _read_docs(path: PathName, vocab: Vocab) -> Iterator[Doc]:
    try:
        docs = DocBin().from_disk(Path(path)).get_docs(vocab)
    except OSError as error:
        raise FileError(f"cannot be read: {error.strerror}", path) from None
    except (ValueError, KeyError, TypeError, zlib.error):
        raise FileError("this is not a DocBin, or it is damaged", path) from None
    for doc in docs:
        if len(doc) and doc.has_annotation("DEP", require_complete=True):
            # Without the table, each `as_doc` would make it again for the whole Doc.
            attributes = list(doc._get_array_attrs())
            table: dict[str, Any] = {"array_head": attributes, "array": doc.to_array(attributes)}
            yield from (sent.as_doc(**table) for sent in doc.sents)
        elif len(doc):
            yield doc


def _group_paragraphs(
    items: Iterator[conllu.Sentence | Doc],
) -> Iterator[list[conllu.Sentence] | Doc]:
    paragraph: list[conllu.Sentence] = []
    for item in items:
        is_new = isinstance(item, Doc) or item.starts_paragraph
        if paragraph and (is_new or len(paragraph) == _MAX_PARAGRAPH):
            yield paragraph
            paragraph = []
        if isinstance(item, Doc):
            yield item
        else:
            paragraph.append(item)
    if paragraph:
        yield paragraph


def _gold_doc(vocab: Vocab, sentence: conllu.Sentence) -> Doc:
    return _make_doc(vocab, [sentence.tree()], sentence.spaces(), sentence.words)


def _surface_doc(vocab: Vocab, sentences: Sequence[conllu.Sentence]) -> Doc:
    """The text as it was written: a multiword token stays whole unless its words spell it."""
    trees: list[Tree] = []
    spaces: list[bool] = []
    rows: list[conllu.Row] = []
    for sentence in sentences:
        text, gold_spans = sentence.surface()
        spans = sorted(set(gold_spans))
        trees.append(retokenize(sentence.tree(), gold_spans, [text[a:b] for a, b in spans], spans))
        spaces += [text[end : end + 1] == " " for _, end in spans]
        words, sharing = dict(zip(gold_spans, sentence.words, strict=True)), Counter(gold_spans)
        rows += [words[span] if sharing[span] == 1 else conllu.Row("", "") for span in spans]
    return _make_doc(vocab, trees, spaces, rows)


def _make_doc(
    vocab: Vocab, trees: Sequence[Tree], spaces: list[bool], rows: Sequence[conllu.Row]
) -> Doc:
    """`rows` give the lemmas and features, which other components may learn."""
    trees = [_with_universal_pos(tree) for tree in trees]
    heads: list[int] = []
    for tree in trees:
        heads += [len(heads) + head for head in tree.heads]
    return Doc(
        vocab,
        words=[word for tree in trees for word in tree.words],
        spaces=spaces,
        heads=heads,
        deps=[label for tree in trees for label in tree.labels],
        pos=[name for tree in trees for name in tree.pos],
        tags=[name for tree in trees for name in tree.tags],
        lemmas=["" if row.lemma == "_" else row.lemma for row in rows],
        morphs=[row.feats if _FEATURES.fullmatch(row.feats) else "" for row in rows],
    )


def _with_universal_pos(tree: Tree) -> Tree:
    """spaCy's `pos` holds only UD's tags, so any other serves as the fine tag if there is none."""
    pairs = zip(tree.pos, tree.tags, strict=True)
    tags = [tag if pos in POS_IDS else tag or pos for pos, tag in pairs]
    return replace(tree, pos=[pos if pos in POS_IDS else "" for pos in tree.pos], tags=tags)


def _unannotated(sentence: Doc) -> Doc:
    return sentence_doc(
        sentence.vocab, [token.text for token in sentence], [bool(t.whitespace_) for t in sentence]
    )


def sentence_doc(vocab: Vocab, words: list[str], spaces: list[bool] | None = None) -> Doc:
    """A Doc that is marked as exactly one sentence."""
    return Doc(vocab, words, spaces, sent_starts=[not i for i in range(len(words))])
