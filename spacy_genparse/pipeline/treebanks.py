"""Reading treebanks, as CoNLL-U or `.spacy` files, into spaCy's Examples."""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from spacy.language import Language
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry
from spacy.vocab import Vocab

from ..dependency import conllu
from ..dependency.retokenize import retokenize
from ..dependency.trees import Tree
from ..files import PathName, content_suffix
from .corpora import Corpus, OnInvalid, as_paths, check_tokens_setting, read_doc_bin

logger = logging.getLogger("spacy")

CONLLU_SUFFIXES = (".conllu", ".conll")
_MAX_PARAGRAPH = 200  # sentences; some treebanks mark no paragraphs
_SAMPLE_SIZE = 200  # sentences, by which the tokenizer is judged
_MIN_AGREEMENT = 0.8
_FEATURES = re.compile(r"[^=|]+=[^=|]+(\|[^=|]+=[^=|]+)*")


class Treebank(Corpus[conllu.Sentence | Doc]):
    """A corpus reader that gives one Example for each sentence.

    `tokens` says what the pipeline is given: the "gold" words, the "tokenizer"'s tokens of
    the text, or, if "mixed", each in turn.
    """

    suffixes = (*CONLLU_SUFFIXES, ".spacy")

    def __init__(
        self, paths: Sequence[PathName], *, tokens: str = "gold", skip_invalid: bool = False
    ) -> None:
        check_tokens_setting(tokens)
        super().__init__(paths, skip_invalid)
        self.tokens = tokens

    def __call__(self, nlp: Language) -> Iterator[Example]:
        items = self.items(nlp.vocab)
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
        for items in _group_paragraphs(self.items(nlp.vocab)):
            reference = items if isinstance(items, Doc) else _surface_doc(nlp.vocab, items)
            yield Example(nlp.make_doc(reference.text), reference)

    def read(
        self, path: PathName, vocab: Vocab, on_invalid: OnInvalid
    ) -> Iterator[conllu.Sentence | Doc]:
        if content_suffix(path) == ".spacy":
            return _read_docs(path, vocab)
        return conllu.read(path, on_invalid=on_invalid)


@registry.readers("spacy_genparse.Treebank.v1")
def read_treebank(
    path: str | list[str] | None, tokens: str = "gold", skip_invalid: bool = False
) -> Callable[[Language], Iterator[Example]]:
    """`path` is a file, a folder of files, or a list of either."""
    return Treebank(as_paths(path), tokens=tokens, skip_invalid=skip_invalid)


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


def _read_docs(path: PathName, vocab: Vocab) -> Iterator[Doc]:
    for doc in read_doc_bin(path, vocab):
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
