"""Put the best checkpoints of separate training runs into one pipeline, FOLDER/joined."""

from __future__ import annotations

import argparse
import shutil
import sys
from pathlib import Path

import spacy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("runs", nargs="+", help="those that were not trained are left out")
    options = parser.parse_args()
    paths = [options.folder / run / "model-best" for run in options.runs]
    pipelines = [spacy.load(path) for path in paths if path.is_dir()]
    if not pipelines:
        sys.exit(f"nothing has been trained in {options.folder}")
    joined, *others = pipelines
    for other in others:
        if other.lang != joined.lang:
            sys.exit(f"the runs are for two languages, {joined.lang} and {other.lang}; move one")
        for name in other.pipe_names:
            joined.add_pipe(name, source=other)
        joined.meta["performance"].update(other.meta["performance"])
    shutil.rmtree(options.folder / "joined", ignore_errors=True)
    joined.to_disk(options.folder / "joined")
    print(f"Joined {', '.join(joined.pipe_names)}")


if __name__ == "__main__":
    main()
