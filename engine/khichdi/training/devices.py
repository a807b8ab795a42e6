"""Where a network runs, and at what precision."""

from contextlib import AbstractContextManager, nullcontext

from khichdi.errors import InputError
from khichdi.options import DeviceName, check_choice


def choose_device(name: DeviceName) -> str:
    check_choice("device", name, DeviceName)
    if name == "cpu":
        return name
    import torch

    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("torch finds no NVIDIA GPU here: use --device cpu, or install torch's CUDA build")
    return "cuda" if torch.cuda.is_available() else "cpu"


def has_bfloat16(device: str) -> bool:
    """Whether the hardware multiplies it. Elsewhere torch imitates it, more slowly than float32 runs."""
    import torch

    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def halving(device: str) -> AbstractContextManager:
    """Within it, matrix products are in bfloat16 if the hardware has that."""
    import torch

    return torch.autocast(device, torch.bfloat16) if has_bfloat16(device) else nullcontext()
