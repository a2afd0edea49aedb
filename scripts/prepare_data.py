"""Gather an English corpus under assets/, from a local folder or from upstream.

A local folder is searched, and never written to. docs/training.md says what it must hold.
"""

from __future__ import annotations

import argparse
import sys
import urllib.request
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import redwoods

from spacy_genparse.errors import FileError, GenparseError
from spacy_genparse.files import content_suffix, read_lines, write_atomically

UPSTREAM = "https://raw.githubusercontent.com"
# Both commits are release 2.16.
EWT = "UniversalDependencies/UD_English-EWT/15d613d8447b3478787d4c278730a1e48a945efb"
GUM = "UniversalDependencies/UD_English-GUM/afb41ee9bca57991125814fa04d96a0e61470c8b"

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
        f"{GUM}/not-to-release/sources/GUM_{genre}_{name}.conllu"
        for genre, names in OPEN_GUM.items()
        for name in names.split()
    ],
}


def find_local(folder: Path, name: str) -> Path:
    if not folder.is_dir():
        raise FileError("there is no such folder", folder)
    for path in sorted(folder.rglob(f"{name}*")):
        if content_suffix(path) == Path(name).suffix:
            return path
    raise FileError(f"the folder has no {name}, plain or compressed", folder)


def copy(source: Path, target: Path) -> None:
    save(target, (f"{line}\n".encode() for _, line in read_lines(source)))


def download(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            return bytes(response.read())
    except OSError as error:
        cause = f"cannot be downloaded ({error}); for a local folder, pass --vars.data DIR"
        raise FileError(cause, url) from None


def save(target: Path, parts: Iterable[bytes]) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(target) as file:
        file.writelines(parts)
    print(f"Wrote {target}", file=sys.stderr)


def prepare_ud(destination: Path, local: str, upstream: str) -> None:
    for name, paths in SOURCES.items():
        target = destination / name
        if local:
            copy(find_local(Path(local), target.name), target)
        elif not target.exists():
            save(target, (download(f"{upstream}/{path}").rstrip() + b"\n\n" for path in paths))


def prepare_mrs(destination: Path, local: str, upstream: str) -> None:
    folder = destination / "mrs"
    if local:
        semi = find_local(Path(local), redwoods.SEMI_FILES[0]).parent
        for name in redwoods.SEMI_FILES:
            copy(semi / name, folder / "semi" / name)
        for split in redwoods.PROFILES:
            copy(find_local(semi.parent, f"{split}.jsonl"), folder / f"{split}.jsonl")
        return
    # A compressed table is saved under its plain name: readers go by the content.
    files = {f"semi/{name}": f"etc/{name}" for name in redwoods.SEMI_FILES}
    for profile in chain(*redwoods.PROFILES.values()):
        for name in redwoods.PROFILE_FILES:
            files[f"profiles/{profile}/{Path(name).stem}"] = f"tsdb/gold/{profile}/{name}"
    for name, path in files.items():
        if not (folder / name).exists():
            save(folder / name, [download(f"{upstream}/{redwoods.ERG}/{path}")])
    held_out: set[str] = set()
    for split, names in redwoods.PROFILES.items():
        profiles = (folder / "profiles" / name for name in names)
        save(folder / f"{split}.jsonl", redwoods.to_json_lines(profiles, held_out))


def main() -> None:
    corpora = {"ud": prepare_ud, "mrs": prepare_mrs}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=corpora)
    parser.add_argument("destination", type=Path)
    parser.add_argument("--local", default="", help="a folder to take the files from")
    parser.add_argument("--upstream", default=UPSTREAM, help="a mirror's address")
    options = parser.parse_args()
    try:
        corpora[options.corpus](options.destination, options.local, options.upstream)
    except GenparseError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
