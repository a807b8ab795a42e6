"""An encoder that a user wrote and registered. It gets padded tensors and a mask, as torch's own layers do."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from khichdi.errors import InputError
from khichdi.neural.packed import Encoded, PackedBatch, sent_to
from khichdi.settings import REGISTERED_ENCODERS

_SHORT_PROBE = 3
_LONG_PROBE = 9


@dataclass(frozen=True, kw_only=True)
class RegisteredSpec:
    """A folder holds this and the weights. The class comes from the program that opens it."""

    kind: Literal["registered"] = "registered"
    name: str
    dim: int


class RegisteredEncoder(nn.Module):
    def __init__(self, spec: RegisteredSpec) -> None:
        super().__init__()
        if spec.name not in REGISTERED_ENCODERS:
            raise InputError(
                f"this model's encoder {spec.name!r} is not registered: "
                f"in Python, call khichdi.register_encoder({spec.name!r}, its class) before you load it"
            )
        self.spec = spec
        self.module = REGISTERED_ENCODERS[spec.name](spec.dim)

    def forward(self, states: Tensor, batch: PackedBatch) -> Tensor:
        """(tokens, dim) to (tokens, dim)"""
        lengths = batch.on_host.lengths
        lengths = lengths[lengths > 0]  # attention over a text with no token gives NaN
        if not len(lengths):
            return states
        mask = sent_to(states.device, torch.arange(int(lengths.max())) < lengths[:, None])
        padded = states.new_zeros(*mask.shape, self.spec.dim)
        padded[mask] = states
        encoded = self.module(padded, mask)
        if not isinstance(encoded, Tensor) or encoded.shape != padded.shape:
            found = tuple(encoded.shape) if isinstance(encoded, Tensor) else f"a {type(encoded).__name__}"
            raise InputError(
                f"the encoder {self.spec.name!r} must give a tensor (texts, tokens, dim), "
                f"here {tuple(padded.shape)}, not {found}"
            )
        return encoded[mask]

    @torch.no_grad()
    def probe(self) -> tuple[Tensor, Tensor]:
        """What it makes of one short text of noise: alone, and beside a longer one, which pads it."""
        self.eval()
        states = torch.randn(_SHORT_PROBE + _LONG_PROBE, self.spec.dim)
        short, long = Encoded.of_bags([[0]] * _SHORT_PROBE), Encoded.of_bags([[0]] * _LONG_PROBE)
        alone = self(states[:_SHORT_PROBE], PackedBatch.of([short]))
        beside = self(states, PackedBatch.of([short, long]))
        return alone, beside[:_SHORT_PROBE]
