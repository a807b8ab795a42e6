"""Where a network runs."""

from khichdi.errors import InputError
from khichdi.options import DeviceName


def choose_device(name: DeviceName) -> str:
    import torch

    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("torch finds no NVIDIA GPU here: use --device cpu, or install torch's CUDA build")
    return "cuda" if name != "cpu" and torch.cuda.is_available() else "cpu"
