"""Save a BERT model's vectors of whole words as a spaCy pipeline, for `--paths.word_vectors`."""

from __future__ import annotations

import argparse
import re
import sys
from pathlib import Path

import spacy
from safetensors import SafetensorError, safe_open
from spacy.vectors import Vectors

_TABLE = "word_embeddings.weight"


def fetch(model: str, name: str) -> Path:
    if Path(model).is_dir() or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", model):
        return Path(model, name)
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        sys.exit(f"downloading {model} needs `pip install huggingface_hub`")
    return Path(hf_hub_download(model, name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a folder, or a name on the Hugging Face Hub")
    parser.add_argument("destination", type=Path)
    options = parser.parse_args()
    try:
        pieces = fetch(options.model, "vocab.txt").read_text(encoding="utf-8").split("\n")
        with safe_open(fetch(options.model, "model.safetensors"), "numpy") as tensors:
            names = tensors.keys()
            [table] = [tensors.get_tensor(name) for name in names if name.endswith(_TABLE)]
    except (OSError, ValueError, SafetensorError) as error:
        sys.exit(f"{options.model} cannot be read as a BERT model: {error}")
    rows = [row for row, piece in enumerate(pieces) if piece.isascii() and piece.isalpha()]
    nlp = spacy.blank("en")
    keys = [nlp.vocab.strings.add(pieces[row]) for row in rows]
    nlp.vocab.vectors = Vectors(strings=nlp.vocab.strings, data=table[rows], keys=keys)
    options.destination.parent.mkdir(parents=True, exist_ok=True)
    nlp.to_disk(options.destination)
    print(f"Wrote {len(rows):,} vectors to {options.destination}", file=sys.stderr)


if __name__ == "__main__":
    main()
