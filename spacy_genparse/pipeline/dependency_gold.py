"""Gold trees from spaCy's Examples, as the plain `Tree`s that the models learn from."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from spacy.tokens import Span
from spacy.training import Example

from ..dependency.model import MAX_EXACT_LENGTH
from ..dependency.retokenize import retokenize
from ..dependency.trees import ROOT, UNSPECIFIED, Tree, find_fault
from .sentences import Sentence


def gold_trees(example: Example, skipped: Counter[str]) -> list[tuple[Sentence, Tree]]:
    """Each gold sentence's tree, over the tokens of the predicted Doc."""
    reference = example.reference
    if not reference.has_annotation("DEP"):
        skipped["without a complete tree"] += bool(len(reference))
        return []
    texts = [token.text for token in example.predicted]
    gold_texts = [token.text for token in reference]
    alignment = None if texts == gold_texts else _Alignment(gold_texts, texts)
    if alignment and not alignment.is_same_text:
        skipped["whose gold words do not spell the text"] += sum(1 for _ in reference.sents)
        return []
    found = []
    for span in reference.sents:
        sentence = Sentence.of_tokens(gold_texts[span.start : span.end], span.start)
        if not sentence.words:
            continue
        tree = _read_tree(span, sentence)
        if tree is None:
            skipped["without a complete tree"] += 1
        elif len(tree) > MAX_EXACT_LENGTH:
            skipped[f"of over {MAX_EXACT_LENGTH} words"] += 1
        elif moved := alignment.carry_over(sentence, tree) if alignment else (sentence, tree):
            found.append(moved)
        else:
            skipped["that end inside a token"] += 1
    return found


def _read_tree(span: Span, sentence: Sentence) -> Tree | None:
    tokens = [span[position] for position in sentence.positions]
    # spaCy ends a sentence at a word without a head, so its neighbours may be fragments.
    nearby = span.doc[max(span.start - 1, 0) : span.end + 1]
    if not all(token.has_dep() or token.is_space for token in nearby):
        return None
    numbers = {token.i: number for number, token in enumerate(tokens)}
    heads = [numbers.get(token.head.i, -1) for token in tokens]
    if find_fault(heads):
        return None
    labels = [
        ROOT if head == word else UNSPECIFIED if token.dep_ == ROOT else token.dep_
        for word, (head, token) in enumerate(zip(heads, tokens, strict=True))
    ]
    return Tree(sentence.words, heads, labels, [t.pos_ for t in tokens], [t.tag_ for t in tokens])


class _Alignment:
    """Two tokenisations, matched by counting the characters that are not whitespace."""

    def __init__(self, gold_texts: Sequence[str], texts: list[str]) -> None:
        self.texts = texts
        gold, predicted = (
            ["".join(t.lower().split()) for t in side] for side in (gold_texts, texts)
        )
        # Lower-casing a final sigma depends on what follows it.
        self.is_same_text = "".join(gold).casefold() == "".join(predicted).casefold()
        self.gold_bounds = [0, *accumulate(map(len, gold))]
        self.bounds = [0, *accumulate(map(len, predicted))]

    def carry_over(self, gold: Sentence, tree: Tree) -> tuple[Sentence, Tree] | None:
        first, last = self.gold_bounds[gold.start], self.gold_bounds[gold.end]
        start, end = bisect_right(self.bounds, first) - 1, bisect_left(self.bounds, last)
        if (self.bounds[start], self.bounds[end]) != (first, last):
            return None
        sentence = Sentence.of_tokens(self.texts[start:end], start)
        gold_spans = [(self.gold_bounds[i], self.gold_bounds[i + 1]) for i in gold.token_indices]
        spans = [(self.bounds[i], self.bounds[i + 1]) for i in sentence.token_indices]
        return sentence, retokenize(tree, gold_spans, sentence.words, spans)
