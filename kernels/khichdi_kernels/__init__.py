"""The operations that khichdi spends its time in. Each has a plain reference, tuned code, and one
entry point that chooses between them.

Names are imported on first use, so that the NumPy kernels never import torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from khichdi_kernels.attention import packed_attention
    from khichdi_kernels.backends import use_backend
    from khichdi_kernels.losses import binary_cross_entropy, cross_entropy, focal_loss, hinge_loss, kl_divergence

__all__ = [
    "binary_cross_entropy",
    "cross_entropy",
    "focal_loss",
    "hinge_loss",
    "kl_divergence",
    "packed_attention",
    "use_backend",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'khichdi_kernels' has no attribute {name!r}")
    home = {"packed_attention": "attention", "use_backend": "backends"}.get(name, "losses")
    return getattr(import_module(f"khichdi_kernels.{home}"), name)
