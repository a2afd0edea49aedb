"""Measure genparser beside spaCy's own parser. docs/benchmarks.md gives the method."""

from __future__ import annotations

import argparse
import itertools
import json
import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

# One thread each. The libraries read these as they are imported.
os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import spacy
from spacy.language import Language

from spacy_genparse.files import read_lines
from spacy_genparse.pipeline.treebanks import Treebank
from spacy_genparse.tools.evaluation import evaluate
from spacy_genparse.tools.loading import load_pipeline

RUNS = 3
STREAMED_WORDS = 1_000_000

COLD_START = """
import sys, time, spacy
start = time.perf_counter()
nlp = spacy.load(sys.argv[1]) if sys.argv[1] else spacy.blank("en")
if not sys.argv[1]:
    nlp.add_pipe("genparser")
assert nlp("Everybody wants to meet John.")[0]._.surprisal > 0
print(time.perf_counter() - start)
"""


def ewt(options: argparse.Namespace) -> Treebank:
    return Treebank([options.data / "ud" / f"en_ewt-ud-{options.split}.conllu.gz"])


def load_peer(options: argparse.Namespace) -> Language:
    if options.peer is None:
        sys.exit("this measurement needs --peer")
    return spacy.load(options.peer, disable=["tagger"])


def accuracy(options: argparse.Namespace) -> None:
    default = load_pipeline(options.model)
    rows = [
        ("genparser", default, False),
        ("genparser, lookahead = false", load_pipeline(options.model, lookahead=False), False),
        ("genparser, raw text", default, True),
    ]
    if options.peer:
        peer = load_peer(options)
        rows += [("spaCy's parser", peer, False), ("spaCy's parser, raw text", peer, True)]
    for name, nlp, raw_text in rows:
        scores = evaluate(nlp, ewt(options), raw_text=raw_text)
        shown = {"UAS": "dep_uas", "LAS": "dep_las", "UPOS": "pos_acc", "sentence F1": "sents_f"}
        line = [f"{label} {100 * scores[key]:.2f}" for label, key in shown.items() if scores[key]]
        if scores["perplexity"]:
            line.append(f"perplexity {scores['perplexity']:.1f}")
        print(f"{name}: {', '.join(line)}")


def speed(options: argparse.Namespace) -> None:
    pipelines = {
        "genparser": load_pipeline(options.model, device="cpu"),
        "spaCy's parser": load_peer(options),
    }
    rates = defaultdict(list)
    for _ in range(1 + RUNS):
        for name, nlp in pipelines.items():
            docs = [example.predicted for example in ewt(options)(nlp)]
            start = time.process_time()
            words = sum(len(doc) for doc in nlp.pipe(docs))
            rates[name].append(words / (time.process_time() - start))
    ours, theirs = (statistics.median(runs[1:]) for runs in rates.values())
    print(
        f"words a second: genparser {ours:,.0f}, spaCy's {theirs:,.0f}, ratio {ours / theirs:.2f}"
    )


def blimp(options: argparse.Namespace) -> None:
    nlp = load_pipeline(options.model)
    pairs = [json.loads(line) for _, line in read_lines(options.data / "lm" / "blimp.jsonl.gz")]
    good, bad = (
        [doc._.log_prob for doc in nlp.pipe(pair[key] for pair in pairs)]
        for key in ("sentence_good", "sentence_bad")
    )
    right = sum(first > second for first, second in zip(good, bad, strict=True))
    print(f"BLiMP: {100 * right / len(pairs):.1f}% of {len(pairs):,} pairs")


def peaks_while_streaming(options: argparse.Namespace) -> list[tuple[int, float]]:
    def lines() -> Iterator[str]:
        # The files take turns, so that the kind of text is the same throughout.
        files = [read_lines(path) for path in sorted((options.data / "text").glob("*.txt*"))]
        for group in itertools.zip_longest(*files):
            yield from (numbered[1] for numbered in group if numbered)

    peaks: list[tuple[int, float]] = []
    words = 0
    for doc in load_pipeline(options.model, device="cpu").pipe(lines()):
        words += len(doc)
        if words >= (len(peaks) + 1) * STREAMED_WORDS / 4:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            peaks.append((words, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)))
        if words >= STREAMED_WORDS:
            break
    return peaks


def memory(options: argparse.Namespace) -> None:
    # A process of its own, so that the peak owes nothing to the other measurements.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for words, megabytes in pool.submit(peaks_while_streaming, options).result():
            print(f"peak memory after {words:,} words: {megabytes:,.0f} MB")


def cold_start(options: argparse.Namespace) -> None:
    def first_parse(cache: str) -> float:
        command = [sys.executable, "-c", COLD_START, options.model or ""]
        return float(subprocess.check_output(command, env={**os.environ, "NUMBA_CACHE_DIR": cache}))

    runs = []
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as cache:
            runs.append((first_parse(cache), first_parse(cache)))
    compiling, cached = (statistics.median(times) for times in zip(*runs, strict=True))
    print(f"first parse after `import spacy`: {compiling:.2f} s compiling, {cached:.2f} s cached")


def main() -> None:
    measurements = {f.__name__: f for f in (memory, cold_start, accuracy, speed, blimp)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds ud/, lm/ and text/")
    parser.add_argument("--peer", type=Path, help="spaCy's parser, trained on EWT")
    parser.add_argument("--model", help="a trained pipeline (default: the packaged weights)")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--only", nargs="+", choices=measurements, default=list(measurements))
    options = parser.parse_args()
    for name in options.only:
        measurements[name](options)


if __name__ == "__main__":
    main()
