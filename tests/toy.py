"""A made-up treebank, and a model small enough to learn it in seconds."""

import random

import spacy
from spacy.training import Example
from spacy.util import fix_random_seed
from thinc.api import Adam

from spacy_genparse.dependency import conllu
from spacy_genparse.pipeline.treebanks import Treebank

NOUNS = ["owl", "cat", "dog", "bird", "farmer", "goat"]
VERBS = ["see", "hunt", "like", "follow"]
TINY = {
    "word_width": 16,
    "feature_width": 16,
    "feature_rows": 256,
    "width": 32,
    "depth": 2,
    "lookahead_width": 24,
    "scorer_width": 24,
}
ENCODER = {
    "@architectures": "spacy.HashEmbedCNN.v2",
    "width": 16,
    "depth": 1,
    "embed_size": 100,
    "window_size": 1,
    "maxout_pieces": 2,
    "subword_features": False,
    "pretrained_vectors": None,
}


def make_sentence(rng):
    """Subjects agree with their verbs, and a phrase with "of" after the verb crosses its arc."""
    rows = []

    def add(form, pos, tag, label):
        rows.append({"form": form, "upos": pos, "xpos": tag, "deprel": label, "head": None})
        return rows[-1]

    def noun_phrase(label, preposition=None):
        dependents = [add(preposition, "ADP", "IN", "case")] if preposition else []
        if preposition != "of":
            dependents.append(add("the", "DET", "DT", "det"))
        if rng.random() < 0.3:
            dependents.append(add(rng.choice(["old", "small"]), "ADJ", "JJ", "amod"))
        stem = rng.choice(NOUNS) if rng.random() < 0.9 else "".join(rng.sample("abeiklmnorz", 5))
        is_plural = rng.random() < 0.5
        noun = add(stem + "s" * is_plural, "NOUN", "NNS" if is_plural else "NN", label)
        for row in dependents:
            row["head"] = noun
        return noun

    subject = noun_phrase("nsubj")
    is_singular = subject["xpos"] == "NN"
    verb = add(
        rng.choice(VERBS) + "s" * is_singular, "VERB", "VBZ" if is_singular else "VBP", "root"
    )
    subject["head"] = verb
    if rng.random() < 0.7:
        noun_phrase("obj")["head"] = verb
    if (chance := rng.random()) < 0.25:
        noun_phrase("obl:near", "near")["head"] = verb
    elif chance < 0.5:
        noun_phrase("nmod", "of")["head"] = subject
    rows[-1]["misc"] = "SpaceAfter=No"
    add(".", "PUNCT", ".", "punct")["head"] = verb
    rows[0]["form"] = "The"
    numbers = {id(row): str(number) for number, row in enumerate(rows, start=1)}
    return conllu.Sentence(
        rows=[
            conllu.Row(**{**row, "id": numbers[id(row)], "head": numbers.get(id(row["head"]), "0")})
            for row in rows
        ]
    )


def write_treebank(path, count, seed):
    rng = random.Random(seed)
    path.write_text("".join(str(make_sentence(rng)) for _ in range(count)), encoding="utf-8")
    return path


def new_pipeline(lang="xx", **model):
    nlp = spacy.blank(lang)
    nlp.add_pipe("genparser", config={"model": {**TINY, **model}, "device": "cpu"})
    return nlp


def examples_of(nlp, path):
    return list(Treebank([path])(nlp))


def train(nlp, path, steps):
    fix_random_seed(0)
    return fit(nlp, examples_of(nlp, path), steps)


def fit(nlp, examples, steps):
    nlp.initialize(lambda: examples)
    optimizer = Adam(0.015, beta2=0.98)
    rng = random.Random(0)
    for step in range(steps):
        optimizer.learn_rate = 0.015 * min(1.0, 2 - 2 * step / steps)
        nlp.update(rng.sample(examples, 16), drop=0.05, sgd=optimizer)
    return nlp


def example(nlp, words, **annotations):
    return Example.from_dict(spacy.tokens.Doc(nlp.vocab, words), annotations)
