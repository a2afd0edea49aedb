"""Gather the English treebanks under assets/, from a local folder or from upstream.

A local folder is searched, and never written to. It needs en_ewt-ud-{train,dev,test}.conllu
and en_gumopen-ud-train.conllu, plain or compressed.
"""

from __future__ import annotations

import argparse
import sys
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from spacy_genparse.errors import FileError, GenparseError
from spacy_genparse.files import content_suffix, read_lines, write_atomically

UPSTREAM = "https://raw.githubusercontent.com/UniversalDependencies"
# Both commits are release 2.16.
EWT = "UD_English-EWT/15d613d8447b3478787d4c278730a1e48a945efb"
GUM = "UD_English-GUM/afb41ee9bca57991125814fa04d96a0e61470c8b/not-to-release/sources"

# The training documents of the genres whose texts allow commercial use.
OPEN_GUM = {
    "academic": "art census economics enjambment epistemic games huh implicature lighting "
    "mutation replication salinity theropod thrones",
    "bio": "bernoulli chao enfant fillmore galois goode gordon hadid higuchi holt jerome marbles "
    "moreau nida padalecki theodorus",
    "court": "carpet equality fire prince",
    "interview": "ants brotherhood chomsky cocktail daly dungeon herrick licen mcguire mckenzie "
    "messina onion peres shalev stardust",
    "news": "afghan asylum clock crane defector election expo flag hackers ie9 imprisoned korea "
    "lanterns soccer stampede taxes warhol warming worship",
    "speech": "albania data destiny floyd humanitarian maiden nixon remarks school telescope trump",
    "vlog": "appearance college covid exams hair hiking lipstick mermaid pizzeria pregnant wine",
    "voyage": "chatham cleveland cuba fortlee guadeloupe isfahan lodz merida phoenix socotra "
    "sydfynske thailand tulsa york",
}

# Each file of assets/, and the upstream files that are joined to make it.
SOURCES = {
    **{
        f"{split}/en_ewt-ud-{split}.conllu": [f"{EWT}/en_ewt-ud-{split}.conllu"]
        for split in ("train", "dev", "test")
    },
    "train/en_gumopen-ud-train.conllu": [
        f"{GUM}/GUM_{genre}_{name}.conllu"
        for genre, names in OPEN_GUM.items()
        for name in names.split()
    ],
}


def copy_local(folder: Path, name: str) -> Iterator[bytes]:
    if not folder.is_dir():
        raise FileError("there is no such folder", folder)
    found = [path for path in sorted(folder.rglob(f"{name}*")) if content_suffix(path) == ".conllu"]
    if not found:
        raise FileError(f"the folder has no {name}, plain or compressed", folder)
    return (f"{line}\n".encode() for _, line in read_lines(found[0]))


def download(upstream: str, paths: list[str]) -> Iterator[bytes]:
    for path in paths:
        url = f"{upstream}/{path}"
        try:
            with urllib.request.urlopen(url, timeout=60) as response:
                content = response.read()
        except OSError as error:
            cause = f"cannot be downloaded ({error}); for a local folder, pass --vars.data DIR"
            raise FileError(cause, url) from None
        yield content.rstrip() + b"\n\n"


def prepare(destination: Path, local: str, upstream: str) -> None:
    for name, paths in SOURCES.items():
        target = destination / name
        if target.exists() and not local:
            continue
        parts = copy_local(Path(local), target.name) if local else download(upstream, paths)
        target.parent.mkdir(parents=True, exist_ok=True)
        with write_atomically(target) as file:
            file.writelines(parts)
        print(f"Wrote {target}", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("destination", type=Path)
    parser.add_argument("--local", default="", help="a folder to take the files from")
    parser.add_argument("--upstream", default=UPSTREAM, help="a mirror's address")
    options = parser.parse_args()
    try:
        prepare(options.destination, options.local, options.upstream)
    except GenparseError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
