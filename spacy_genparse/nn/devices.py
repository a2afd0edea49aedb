"""Choosing where a network runs."""

from __future__ import annotations

import re

import torch

from ..errors import UsageError

CPU = torch.device("cpu")


def check_device_setting(setting: str) -> None:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", str(setting)):
        raise UsageError(f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N', not {setting!r}")


def choose_device(setting: str) -> torch.device:
    """The device that a setting names; for "auto", a GPU if there is one."""
    check_device_setting(setting)
    if setting == "auto":
        return torch.device("cuda") if torch.cuda.is_available() else CPU
    device = torch.device(setting)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise UsageError(f"device is {setting!r}, but PyTorch finds no such GPU; use 'auto'")
    return device
