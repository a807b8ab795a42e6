"""Where a network runs."""

from typing import Literal

from khichdi.errors import InputError

DeviceName = Literal["auto", "cpu", "cuda"]


def choose_device(name: DeviceName) -> str:
    import torch

    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("torch finds no NVIDIA GPU here: use --device cpu, or install torch's CUDA build")
    return "cuda" if name != "cpu" and torch.cuda.is_available() else "cpu"
