"""Choosing where a network runs."""

from __future__ import annotations

import re

import torch

from ..errors import UsageError

CPU = torch.device("cpu")


def check_device_setting(setting: str) -> None:
    if not re.fullmatch(r"auto|cpu|cuda(:[0-9]{1,4})?", str(setting)):
        raise UsageError(f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N', not {setting!r}")


def choose_device(setting: str) -> torch.device:
    """The device that a setting names; for "auto", a GPU if there is one."""
    check_device_setting(setting)
    if setting == "auto":
        return torch.device("cuda") if torch.cuda.is_available() else CPU
    if setting == "cpu":
        return CPU
    index = int(setting.partition(":")[2] or 0)
    if index >= torch.cuda.device_count():
        raise UsageError(f"device is {setting!r}, but PyTorch finds no such GPU; use 'auto'")
    return torch.device("cuda", index) if ":" in setting else torch.device("cuda")
