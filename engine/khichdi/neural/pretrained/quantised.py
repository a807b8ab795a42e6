"""A BERT whose weights are bytes, for prediction on a CPU.

Every scale belongs to one row, so a text's result never depends on its neighbours in a batch.
"""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn

from khichdi.neural.packed import PackedBatch
from khichdi.neural.pretrained.bert import BertEncoder
from khichdi_kernels import packed_attention
from khichdi_kernels.int8 import int8_linear
from khichdi_kernels.int8.avx2 import least_scales
from khichdi_kernels.int8.operands import Activation, Norm, Weights
from khichdi_kernels.int8.products import beats_float32, packed
from khichdi_kernels.simd import LANES

LARGEST_WEIGHT = 63  # any two of this size leave room in the 16 bits in which a processor adds their products
_LEAST_DIM = 256  # a narrower encoder spends its time elsewhere
_LEAST_SCALE = 1e-14


def quantise(rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    """Bytes (rows, columns) of at most this size, and the scales (rows,) that restore them."""
    scales = rows.abs().amax(1).clamp(min=1e-12) / largest
    return _rounded(rows, scales), scales


def _rounded(rows: Tensor, scales: Tensor) -> Tensor:
    return (rows / scales[:, None]).round_().to(torch.int8)


class QuantisedLinear(nn.Module):
    """Its weights, (outputs, inputs), are held only as the product wants them. So they are its extra state."""

    def __init__(self, weight: Tensor, scales: Tensor, bias: Tensor, input_gains: Tensor | None = None) -> None:
        """`weight` is bytes. One on the meta device gives only the shape of a state to load."""
        super().__init__()
        self.bias = nn.Buffer(bias.detach())
        self.scales = nn.Buffer(scales)
        self.row_sums: Tensor = nn.Buffer(scales)
        self.input_gains = torch.ones(weight.shape[1], device="cpu") if input_gains is None else input_gains
        if not weight.is_meta:
            self.row_sums = weight.sum(1, dtype=torch.int32) * scales
            self.set_extra_state(weight)

    @classmethod
    def for_storing(cls, linear: nn.Linear) -> "QuantisedLinear":
        """Its state is all that it needs."""
        if linear.weight.is_meta:
            return cls(linear.weight, linear.bias.detach(), linear.bias)
        return cls(*quantise(linear.weight.detach(), LARGEST_WEIGHT), linear.bias)

    @classmethod
    def finest(cls, linear: nn.Linear, input_gains: Tensor | None) -> "QuantisedLinear":
        """The weights undo the gains."""
        weight = linear.weight.detach() if input_gains is None else linear.weight.detach() / input_gains
        scales = least_scales(weight).clamp(min=_LEAST_SCALE)
        return cls(_rounded(weight, scales), scales, linear.bias, input_gains)

    def forward(self, states: Tensor, *, activation: Activation | None = None, norm: Norm | None = None) -> Tensor:
        """(tokens, inputs) to (tokens, outputs)"""
        weights = Weights(self._product, self.scales, self.row_sums, self.bias, self.input_gains)
        return int8_linear(states, weights, activation=activation, norm=norm)

    def set_extra_state(self, weight: Tensor) -> None:
        self._product = packed(weight)

    def get_extra_state(self) -> Tensor:
        return self._product.unpacked()


class _QuantisedLayer(nn.Module):
    """It takes over a layer's blocks, and gives each product the work that follows it."""

    def __init__(self, layer: Any, activation: Activation) -> None:
        super().__init__()
        self.mixing = layer.mixing
        self.feed_forward = layer.feed_forward
        self.activation = activation

    def forward(self, states: Tensor, batch: PackedBatch, wanted: Tensor | None = None) -> Tensor:
        attention, feed_forward = self.mixing.attention, self.feed_forward
        query, key, value = attention.project(states).unflatten(1, (3, attention.heads, -1)).unbind(1)
        mixed = packed_attention(query, key, value, batch.offsets).flatten(1)
        if wanted is not None:
            states, mixed = states[wanted], mixed[wanted]
        states = attention.output(mixed, norm=_after_shortcut(states, self.mixing.norm))
        hidden = feed_forward.widen(states, activation=self.activation)
        return feed_forward.narrow(hidden, norm=_after_shortcut(states, feed_forward.norm))


def _after_shortcut(shortcut: Tensor, norm: nn.LayerNorm) -> Norm:
    return Norm(shortcut, norm.weight, norm.bias, norm.eps)


def quantise_layers(
    bert: BertEncoder, convert: Callable[[nn.Linear], QuantisedLinear] = QuantisedLinear.for_storing
) -> None:
    """In place. All weights keep their names."""
    for name, module in list(bert.named_modules()):
        if isinstance(module, nn.Linear):
            bert.set_submodule(name, convert(module))
    bert.layers = nn.ModuleList(_QuantisedLayer(layer, bert.spec.activation) for layer in bert.layers)


def gains_by_bytes(encoder: nn.Module) -> bool:
    """Whether a quantised copy would be much quicker on this processor."""
    if not isinstance(encoder, BertEncoder):
        return False
    spec = encoder.spec
    widths = spec.dim, spec.hidden, spec.embedding_dim
    return spec.dim >= _LEAST_DIM and all(width % LANES == 0 for width in widths) and beats_float32()


def quantised_copy(bert: BertEncoder, sample: Tensor, batch: PackedBatch) -> BertEncoder:
    """It shares all but the matrices. sample: (tokens, embedding dim), of any few tokens."""
    copy = deepcopy(bert, memo={id(weight): weight for weight in bert.parameters()}).eval()
    gains = _input_gains(copy, sample, batch)
    quantise_layers(copy, lambda linear: QuantisedLinear.finest(linear, gains.get(linear)))
    return copy


def _input_gains(bert: Any, sample: Tensor, batch: PackedBatch) -> dict[nn.Module, Tensor]:
    """For each linear layer that follows a layer norm, (inputs,).

    A few columns of BERT's states are many times larger than the rest, whatever the text, and would leave those few
    levels. So they shrink by the root of that ratio, and their weights grow (SmoothQuant, Xiao et al. 2023).
    """
    gains = {}

    def measure(linear: nn.Module, inputs: tuple[Tensor]) -> None:
        sizes = inputs[0].square().mean(0).sqrt() + _LEAST_SCALE
        ratios = (sizes / sizes.median()).clamp(min=1)
        # Powers of two, on which the last bits of a float product have no say.
        gains[linear] = 2 ** -ratios.sqrt().log2().round()

    for layer in bert.layers:
        layer.mixing.attention.project.register_forward_pre_hook(measure)
        layer.feed_forward.widen.register_forward_pre_hook(measure)
    bert(sample, batch)
    return gains
