"""Make a trained pipeline's components the packaged ones."""

from __future__ import annotations

import argparse
from pathlib import Path

import spacy

from spacy_genparse.pipeline.component import SentenceComponent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipeline", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    for _, component in spacy.load(options.pipeline).pipeline:
        if isinstance(component, SentenceComponent):
            path = options.folder / f"{component.factory_name}.safetensors"
            component.export_weights(path)
            print(f"Wrote {path} ({path.stat().st_size / 1e6:.1f} MB)")


if __name__ == "__main__":
    main()
