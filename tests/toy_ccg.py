"""A small CCG bank, and parsers small enough to train in a test."""

import random

import spacy
import toy
from spacy.util import fix_random_seed

from spacy_genparse.ccg import Derivation
from spacy_genparse.ccg.category import parse_category
from spacy_genparse.ccg.formats import banks
from spacy_genparse.ccg.rules import combine, explain
from spacy_genparse.pipeline.ccgbanks import CCGBank

TINY = {
    "word_width": 16,
    "feature_width": 16,
    "feature_rows": 256,
    "width": 16,
    "depth": 1,
    "scorer_width": 32,
    "attention_heads": 1,
    "stack_width": 8,
    "min_count": 1,
}
TRANSITIVE, VP = r"(S[dcl]\NP)/NP", r"S[dcl]\NP"


def leaf(word, category, tag="XX"):
    return Derivation(category, word=word, tag=tag)


def tree(spec):
    """From "word category", (left, right), (category, child) or (category, left, right)."""
    if isinstance(spec, str):
        return leaf(*spec.split())
    is_named = isinstance(spec[0], str) and " " not in spec[0]
    children = tuple(map(tree, spec[is_named:]))
    names = [child.category for child in children]
    category = spec[0] if is_named else next(combine(*map(parse_category, names))).result.text
    return Derivation(category, children, explain(category, *names).head)


def make_derivation(rng):
    """The word "with" attaches to the noun if its object is "spots", and otherwise to the verb."""

    def noun():
        word = f"{rng.choice(['owl', 'cat', 'dog', 'flies', 'time'])} N NN"
        return (f"{rng.choice(['old', 'time'])} N/N JJ", word) if rng.random() < 0.3 else word

    def noun_phrase(depth=0):
        chance = rng.random()
        if chance < 0.35:
            return "NP", rng.choice(["Kim N NNP", "New~York N NNP", noun()])
        if chance > 0.9 and not depth:
            subject = r"S/(S\NP)", noun_phrase(1)
            clause = r"which (N\N)/(S[dcl]/NP)", (subject, f"likes {TRANSITIVE} VBZ")
            return "the NP/N DT", (noun(), clause)
        if chance > 0.8 and not depth:
            return noun_phrase(1), ("and conj CC", noun_phrase(1))
        return "the NP/N DT", noun()

    if rng.random() < 0.1:
        return tree((noun_phrase(), ". . ."))
    subject, chance = noun_phrase(), rng.random()
    if chance < 0.3:
        predicate = f"{rng.choice(['flies', 'sleeps'])} {VP} VBZ"
    else:
        verb, thing = f"{rng.choice(['sees', 'likes'])} {TRANSITIVE} VBZ", noun_phrase(1)
        if chance < 0.45:
            predicate = verb, (thing, (r"with (NP\NP)/NP IN", ("NP", "spots N NNS")))
        elif chance < 0.6:
            predicate = (verb, thing), (r"with ((S\NP)\(S\NP))/NP IN", ("NP", "glee N NN"))
        else:
            predicate = verb, thing
    return tree(((subject, predicate), ". . ."))


def write_bank(path, count, seed):
    rng = random.Random(seed)
    path.write_text("".join(banks.write((make_derivation(rng) for _ in range(count)), "auto")))
    return path


def new_pipeline(model=None, **settings):
    nlp = spacy.blank("en")
    nlp.add_pipe(
        "ccg_parser", config={"model": {**TINY, **(model or {})}, "device": "cpu", **settings}
    )
    return nlp


def train(nlp, path, steps, seed=0, **initialize):
    fix_random_seed(seed)
    nlp.config["initialize"]["components"]["ccg_parser"] = initialize
    return toy.fit(nlp, list(CCGBank([path], tokens="mixed")(nlp)), steps)
