"""Reading sentences with gold derivations into spaCy's Examples."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry
from spacy.vocab import Vocab

from ..ccg.derivation import Derivation
from ..ccg.formats import banks
from ..ccg.formats.auto import Item
from ..ccg.splitting import split_words
from ..files import PathName
from .ccg_annotations import annotate
from .corpora import Corpus, OnInvalid, as_paths, check_tokens_setting
from .sentences import Sentence
from .treebanks import sentence_doc


class CCGBank(Corpus[Item]):
    """A corpus reader that gives one Example for each derivation.

    `tokens` says what becomes of joined names and hyphenated words: they stay "gold", are split by
    the "tokenizer", or, if "mixed", each in turn. `repeats` says how often to give the trees of
    each `PARSER=` field, if not once.
    """

    suffixes = (".auto", ".tags")

    def __init__(
        self,
        paths: Sequence[PathName],
        *,
        tokens: str = "gold",
        repeats: Mapping[str, int] | None = None,
        skip_invalid: bool = False,
    ) -> None:
        check_tokens_setting(tokens)
        super().__init__(paths, skip_invalid)
        self.tokens = tokens
        self.repeats = repeats or {}

    def __call__(self, nlp: Language) -> Iterator[Example]:
        def tokenize(text: str) -> list[str]:
            return [token.text for token in nlp.make_doc(text)]

        for number, (gold, _, origin) in enumerate(self.items(nlp.vocab)):
            # A repeat is the same Example again, which costs no memory.
            examples: dict[int, Example] = {}
            for turn in range(number, number + self.repeats.get(origin, 1)):
                splits = self.tokens == "tokenizer" or (self.tokens == "mixed" and turn % 2)
                derivation = split_words(gold, tokenize) if splits else gold
                if (size := len(derivation.leaves)) not in examples:
                    examples[size] = gold_example(nlp.vocab, derivation)
                yield examples[size]

    def read(self, path: PathName, vocab: Vocab, on_invalid: OnInvalid) -> Iterator[Item]:
        return (item for item in banks.read(path, on_invalid) if item.derivation.leaves)


def gold_example(vocab: Vocab, derivation: Derivation) -> Example:
    words = derivation.words
    reference = sentence_doc(vocab, words)
    annotate(reference, [(Sentence.of_tokens(words, 0), derivation)])
    return Example(sentence_doc(vocab, words), reference)


@registry.readers("spacy_genparse.CCGBank.v1")
def read_ccgbank(
    path: str | list[str] | None,
    tokens: str = "gold",
    repeats: dict[str, int] | None = None,
    skip_invalid: bool = False,
) -> Callable[[Language], Iterator[Example]]:
    """`path` is a file, a folder, or a list of those."""
    return CCGBank(as_paths(path), tokens=tokens, repeats=repeats, skip_invalid=skip_invalid)
