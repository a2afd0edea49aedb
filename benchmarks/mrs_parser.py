"""Measure mrs_parser on Redwoods. docs/benchmarks.md gives the method."""

from __future__ import annotations

import argparse
import json
import time
from collections import Counter, defaultdict
from pathlib import Path

import spacy
from delphin.mrs import is_well_formed
from shared import compare_speed, load, run
from spacy.tokens import Doc

from spacy_genparse.files import read_lines
from spacy_genparse.pipeline.graph_gold import gold_graphs
from spacy_genparse.pipeline.graphbanks import Graphbank
from spacy_genparse.pipeline.mrs_parser import MRSParser
from spacy_genparse.pipeline.treebanks import sentence_doc
from spacy_genparse.semantics.transitions import (
    IN_ORDER,
    MONOTONE,
    State,
    generation_words,
    oracle,
    order_nodes,
)
from spacy_genparse.tools.evaluation import predict
from spacy_genparse.tools.loading import find_component

TIMED_SENTENCES = 1000


def bank(options: argparse.Namespace, split: str) -> Path:
    return Path(options.data / "mrs" / f"{split}.jsonl.xz")


def report(options: argparse.Namespace, split: str) -> None:
    nlp = load(options)
    parser = find_component(nlp, MRSParser)
    examples = predict(nlp, Graphbank([bank(options, split)], framework=parser.framework)(nlp))
    groups = defaultdict(list, {split: examples})
    for (_, line), example in zip(read_lines(bank(options, split)), examples, strict=True):
        groups["  " + json.loads(line)["profile"]].append(example)
    for name, group in groups.items():
        scores = parser.score(group)
        plain, full = 100 * scores["edm_f"], 100 * scores["edm_props_f"]
        print(f"{name}: {len(group):,} sentences, EDM {plain:.2f}, with properties {full:.2f}")
    graphs = [example.predicted._.get(parser.extension) for example in examples]
    print(f"with a graph: {sum(bool(graph.nodes) for graph in graphs) / len(graphs):.2%}")
    if parser.framework == "dmrs":
        print(f"well-formed: {sum(is_well_formed(g.to_mrs()) for g in graphs) / len(graphs):.2%}")


def accuracy(options: argparse.Namespace) -> None:
    report(options, options.split)


def unseen(options: argparse.Namespace) -> None:
    report(options, "extra")


def oracle_coverage(options: argparse.Namespace) -> None:
    """The decoder makes one edge for a pair of nodes, so only one counts as rebuilt."""
    examples = Graphbank([bank(options, "train")])(spacy.blank("en"))
    gold = [graph.structure for e in examples for _, graph in gold_graphs(e, Counter())]
    for order in MONOTONE, IN_ORDER:
        rebuilt = 0
        for given in gold:
            structure, state = (
                given.reordered(order_nodes(given, generation_words(given), order)),
                State(),
            )
            for action in oracle(structure):
                state.apply(action)
            pairs = {frozenset(link[:2]) for link in set(state.links) & set(structure.links)}
            rebuilt += state.generated + len(pairs)
        print(f"oracle, {order}: {rebuilt / sum(len(s.nodes) + len(s.links) for s in gold):.2%}")


def timed_docs(options: argparse.Namespace) -> list[Doc]:
    """Evenly spaced items, so that every profile has its share."""
    nlp = spacy.blank("en")
    texts = [json.loads(line)["text"] for _, line in read_lines(bank(options, options.split))]
    docs = nlp.pipe(texts[:: max(1, len(texts) // TIMED_SENTENCES)])
    return [sentence_doc(nlp.vocab, [token.text for token in doc]) for doc in docs]


def speed(options: argparse.Namespace) -> None:
    compare_speed(options, timed_docs(options))


def unbatched(options: argparse.Namespace) -> None:
    nlp = load(options)
    docs = [Doc(nlp.vocab).from_bytes(doc.to_bytes()) for doc in timed_docs(options)[::5]]
    nlp("Warm up.")
    start = time.process_time()
    words = sum(len(nlp(doc)) for doc in docs)
    print(f"words a second, one sentence at a time: {words / (time.process_time() - start):,.0f}")


if __name__ == "__main__":
    run(__doc__, MRSParser, [accuracy, unseen, speed, unbatched, oracle_coverage])
