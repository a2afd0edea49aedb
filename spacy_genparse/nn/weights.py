"""The saved form of a network: one safetensors file, and no pickle.

Its metadata has one entry, `spacy_genparse`: JSON with the format version, the network's
kind, its blueprint, and a checksum of the blueprint and the tensors.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch

from ..errors import WeightsError
from .network import Blueprint, N, Network

FORMAT_VERSION = 1

_KEY = "spacy_genparse"
_BLUEPRINT = "blueprint/"
_SIZE_BYTES = 8


def dump(network: Network, *, half_precision: bool = False) -> bytes:
    blueprint = network.blueprint()
    arrays = {_BLUEPRINT + name: array for name, array in blueprint.arrays.items()}
    for name, tensor in network.state_dict().items():
        arrays[name] = (tensor.half() if half_precision else tensor).cpu().contiguous().numpy()
    header = {
        "format": FORMAT_VERSION,
        "kind": network.kind,
        "blueprint": blueprint.data,
        "checksum": _checksum(blueprint.data, arrays),
    }
    return safetensors.numpy.save(arrays, {_KEY: json.dumps(header, ensure_ascii=False)})


def load(data: bytes, network_class: type[N]) -> N:
    """Rebuild a network on the CPU, ready to predict."""
    header = _read_header(data)
    if header["kind"] != network_class.kind:
        raise WeightsError(
            f"the weights are for a {header['kind']!r} model, but the config asks for a "
            f"{network_class.kind!r} one"
        )
    try:
        arrays = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise damaged(str(error)) from None
    if _checksum(header["blueprint"], arrays) != header["checksum"]:
        raise damaged("their checksum does not match")
    names = [name for name in arrays if name.startswith(_BLUEPRINT)]
    blueprint_arrays = {name.removeprefix(_BLUEPRINT): arrays.pop(name) for name in names}
    # Building draws initial weights, which must not disturb the user's random numbers.
    with torch.random.fork_rng(devices=[]), torch.inference_mode(False), torch.device("cpu"):
        network = network_class.from_blueprint(Blueprint(header["blueprint"], blueprint_arrays))
        network.float().load_state_dict({n: torch.from_numpy(a) for n, a in arrays.items()})
    return network.eval()


def load_file(path: Path, network_class: type[N]) -> N:
    try:
        return load(path.read_bytes(), network_class)
    except (OSError, WeightsError) as error:
        raise WeightsError(f"{path}: {getattr(error, 'strerror', error)}") from None


@cache
def read_labels(path: Path) -> tuple[str, ...]:
    """The labels of a saved network, read without its tensors.

    There are none if the file is unreadable; loading it will say why.
    """
    try:
        with path.open("rb") as file:
            size = file.read(_SIZE_BYTES)
            header = file.read(min(int.from_bytes(size, "little"), path.stat().st_size))
        return tuple(_read_header(size + header)["blueprint"]["labels"])
    except (OSError, WeightsError):
        return ()


def damaged(cause: str) -> WeightsError:
    return WeightsError(f"the weights are damaged ({cause}); copy, install or train them again")


def _read_header(data: bytes) -> dict[str, Any]:
    # safetensors gives metadata only for a path, and pipelines also come as bytes.
    end = _SIZE_BYTES + int.from_bytes(data[:_SIZE_BYTES], "little")
    try:
        header = json.loads(json.loads(data[_SIZE_BYTES:end])["__metadata__"][_KEY])
        if header["format"] > FORMAT_VERSION:
            raise WeightsError(
                f"the weights are in format {header['format']}, which is newer than this release "
                f"reads (up to {FORMAT_VERSION}); upgrade spacy_genparse"
            )
        return {key: header[key] for key in ("kind", "blueprint", "checksum")}
    except (ValueError, KeyError, TypeError):
        raise damaged("their header cannot be read") from None


def _checksum(blueprint: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> int:
    checksum = zlib.crc32(json.dumps(blueprint).encode())
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(f"{name}{array.shape}{array.dtype}".encode(), checksum)
        checksum = zlib.crc32(array.tobytes(), checksum)
    return checksum
