"""A made-up graph bank with a SEM-I, and models small enough to learn it in seconds."""

import gzip
import json
import random

import spacy
import toy
from delphin.codecs import simplemrs
from spacy.util import fix_random_seed

from spacy_genparse.pipeline.graphbanks import Graphbank
from spacy_genparse.semantics import conversion
from spacy_genparse.semantics.graph import SentenceGraph
from spacy_genparse.semantics.structure import Link, Predication, Sort, Structure

NOUNS = ["owl", "cat", "dog", "bird", "farmer", "goat"]
VERBS = ["hunt", "follow", "kick", "paint"]
NAMES = ["Mira", "Kim", "Lee", "Abrams", "Browne"]
TINY = {
    "word_width": 16,
    "feature_width": 16,
    "feature_rows": 256,
    "width": 24,
    "depth": 1,
    "node_width": 48,
    "scorer_width": 32,
}
MODELS = {
    "node": {"@architectures": "spacy_genparse.NodePointerGraph.v1", "node_depth": 1},
    "stack": {"@architectures": "spacy_genparse.StackArcEagerGraph.v1"},
    "in-order": {"@architectures": "spacy_genparse.StackArcEagerGraph.v1", "order": "in-order"},
}
SEMI = "\n".join(
    [
        "variables:\n  u.\n  i < u.\n  p < u.\n  h < p.\n  e < i.\n  x < i & p.",
        "roles:\n  ARG0 : i.\n  ARG1 : u.\n  ARG2 : u.\n  RSTR : h.\n  BODY : h.",
        "predicates:",
        *(f"  _{noun}_n_1 : ARG0 x." for noun in [*NOUNS, "heron"]),
        *(f"  _{verb}_v_1 : ARG0 e, ARG1 x, [ ARG2 x ]." for verb in [*VERBS, "stalk"]),
        "  _want_v_1 : ARG0 e, ARG1 x, ARG2 h.",
        "  _the_q : ARG0 x, RSTR h, BODY h.\n",
    ]
)


def make_graph(rng):
    """It has compounds, names, unknown words, and control, whose arcs cross."""
    words, nodes, links = [], [], []

    def say(word):
        start = len(" ".join([*words, ""]))
        words.append(word)
        return start, start + len(word)

    def add(predicate, span, sort=(None, ()), constant=None):
        nodes.append(Predication(predicate, *span, constant, Sort(*sort)))
        return len(nodes) - 1

    def bind(quantifier, span, noun):
        links.append(Link(add(quantifier, span), noun, "RSTR", "H"))
        return noun

    def noun(number):
        sort = "x", (("NUM", number),)
        if rng.random() < 0.1:
            word = "".join(rng.sample("abeiklmnorz", 5))
            return add(f"_{word}/nn_u_unknown", say(word), ("x", (("NUM", "sg"),)))
        stem = rng.choice(NOUNS)
        return add(f"_{stem}_n_1", say(stem + "s" * (number == "pl")), sort)

    def noun_phrase():
        if rng.random() < 0.25:
            span = say(name := rng.choice(NAMES))
            return bind("proper_q", span, add("named", span, ("x", (("NUM", "sg"),)), name))
        article = say("the")
        modifier = noun("sg") if rng.random() < 0.3 else None
        head = bind("_the_q", article, noun(rng.choice(["sg", "pl"])))
        if modifier is not None:
            bind("udef_q", nodes[modifier][1:3], modifier)
            compound = add("compound", (nodes[modifier].start, nodes[head].end), ("e", ()))
            links.extend(
                [Link(compound, head, "ARG1", "EQ"), Link(compound, modifier, "ARG2", "NEQ")]
            )
        return head

    def verb(stem, ending, subject):
        tense = "past" if ending else "untensed"
        event = add(f"_{stem}_v_1", say(stem + ending), ("e", (("TENSE", tense),)))
        links.append(Link(event, subject, "ARG1", "NEQ"))
        return event

    subject = noun_phrase()
    if rng.random() < 0.3:
        top = verb("want", "ed", subject)
        say("to")
        last = verb(rng.choice(VERBS), "", subject)
        links.append(Link(top, last, "ARG2", "H"))
    else:
        top = last = verb(rng.choice(VERBS), "ed", subject)
    if rng.random() < 0.7:
        target = noun_phrase()
        links.append(Link(last, target, "ARG2", "NEQ"))
    return SentenceGraph(" ".join(words) + ".", Structure("dmrs", nodes, links, top, top))


def as_mrs(graph, **options):
    return simplemrs.encode(conversion.to_mrs(graph), **options)


def json_line(graph):
    return json.dumps({"text": graph.text, "mrs": as_mrs(graph)}) + "\n"


def write_bank(path, count, seed):
    rng = random.Random(seed)
    path.write_text("".join(json_line(make_graph(rng)) for _ in range(count)))
    path.with_name("toy.smi").write_text(SEMI)
    return path


def new_pipeline(model="node", lang="xx", **settings):
    nlp = spacy.blank(lang)
    config = {"model": {**TINY, **MODELS[model], **settings}, "device": "cpu"}
    nlp.add_pipe("mrs_parser", config=config)
    return nlp


def train(nlp, path, steps, framework="dmrs", has_semi=True, seed=0, word_vectors=None):
    fix_random_seed(seed)
    examples = list(Graphbank([path], framework=framework)(nlp))
    semi = str(path.with_name("toy.smi")) if has_semi else None
    nlp.config["initialize"]["components"]["mrs_parser"] = {
        "semi": semi,
        "word_vectors": word_vectors,
    }
    return toy.fit(nlp, examples, steps)


RELATIONS = """
item:
  i-id :integer :key
  i-input :string

parse:
  parse-id :integer :key
  i-id :integer :key

result:
  parse-id :integer :key
  mrs :string
"""


def write_profile(folder, graphs, mrss=None):
    folder.mkdir(parents=True)
    (folder / "relations").write_text(RELATIONS)
    items = [f"{i}@{graph.text}\n" for i, graph in enumerate(graphs)]
    (folder / "item").write_text("".join([*items, "99@No analysis.\n"]))
    (folder / "parse").write_text("".join(f"{10 + i}@{i}\n" for i in range(len(graphs))))
    results = [f"{10 + i}@{mrs}\n" for i, mrs in enumerate(mrss or map(as_mrs, graphs))]
    (folder / "result.gz").write_bytes(gzip.compress("".join(results).encode()))
    return folder
