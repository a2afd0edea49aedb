"""The measurements that every component has: speed, memory and cold start."""

from __future__ import annotations

import argparse
import itertools
import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import spacy
import torch
from spacy.language import Language
from spacy.tokens import Doc

from spacy_genparse.files import read_lines
from spacy_genparse.pipeline.component import SentenceComponent
from spacy_genparse.tools.loading import load_pipeline

RUNS = 3
STREAMED_WORDS = 1_000_000

COLD_START = """
import sys, time, spacy
start = time.perf_counter()
nlp = spacy.load(sys.argv[2]) if sys.argv[2] else spacy.blank("en")
if not sys.argv[2]:
    nlp.add_pipe(sys.argv[1])
doc = nlp("Everybody wants to meet John.")
assert doc._.log_prob or doc._.ccg_derivations or doc._.mrs_graph
print(time.perf_counter() - start)
"""


def load(options: argparse.Namespace, lookahead: bool | None = None) -> Language:
    return load_pipeline(
        options.model, component=options.component, lookahead=lookahead, device="cpu"
    )


def load_peer(options: argparse.Namespace) -> Language:
    if options.peer is None:
        sys.exit("this measurement needs --peer")
    return spacy.load(options.peer, disable=["tagger"])


def compare_speed(
    options: argparse.Namespace, docs: Sequence[Doc], own: Language | None = None
) -> None:
    pipelines = own or load(options), load_peer(options)
    rates = defaultdict(list)
    for _ in range(1 + RUNS):
        for nlp in pipelines:
            fresh = [Doc(nlp.vocab).from_bytes(doc.to_bytes()) for doc in docs]
            start = time.process_time()
            words = sum(len(doc) for doc in nlp.pipe(fresh))
            rates[nlp].append(words / (time.process_time() - start))
    ours, theirs = (statistics.median(runs[1:]) for runs in rates.values())
    print(f"words a second: ours {ours:,.0f}, spaCy's {theirs:,.0f}, ratio {ours / theirs:.2f}")


def peak_megabytes() -> float:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    # On Linux, `ru_maxrss` starts from the parent's size, which would hide any growth below it.
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def peaks_while_streaming(options: argparse.Namespace) -> list[tuple[int, float]]:
    def lines() -> Iterator[str]:
        # The files take turns, so that the kind of text is the same throughout.
        files = [read_lines(path) for path in sorted((options.data / "text").glob("*.txt*"))]
        for group in itertools.zip_longest(*files):
            yield from (numbered[1] for numbered in group if numbered)

    peaks: list[tuple[int, float]] = []
    words = 0
    for doc in load(options).pipe(lines()):
        words += len(doc)
        if words >= (len(peaks) + 1) * STREAMED_WORDS / 4:
            peaks.append((words, peak_megabytes()))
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
        command = [
            sys.executable,
            "-c",
            COLD_START,
            options.component.factory_name,
            options.model or "",
        ]
        return float(subprocess.check_output(command, env={**os.environ, "NUMBA_CACHE_DIR": cache}))

    runs = []
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as cache:
            runs.append((first_parse(cache), first_parse(cache)))
    compiling, cached = (statistics.median(times) for times in zip(*runs, strict=True))
    print(f"first parse after `import spacy`: {compiling:.2f} s compiling, {cached:.2f} s cached")


def run(
    description: str | None,
    component: type[SentenceComponent],
    own: Sequence[Callable[[argparse.Namespace], None]],
) -> None:
    # One thread, here and in the processes that are started.
    torch.set_num_threads(1)
    os.environ["OMP_NUM_THREADS"] = "1"
    measurements = {f.__name__: f for f in (memory, cold_start, *own)}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--peer", type=Path, help="spaCy's parser, trained on EWT")
    parser.add_argument("--model", help="a trained pipeline (default: the packaged weights)")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--only", nargs="+", choices=measurements, default=list(measurements))
    parser.set_defaults(component=component)
    options = parser.parse_args()
    for name in options.only:
        measurements[name](options)
