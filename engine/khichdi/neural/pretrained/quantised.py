"""A BERT whose weights are bytes, for prediction on a CPU.

Every scale belongs to one row, so a text's result never depends on its neighbours in a batch.
"""

from collections.abc import Callable
from copy import deepcopy
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from khichdi.neural.packed import PackedBatch
from khichdi.neural.pretrained.bert import BertEncoder
from khichdi_kernels.attention.predicting import self_attention
from khichdi_kernels.int8 import int8_linear
from khichdi_kernels.int8.avx2 import least_scales
from khichdi_kernels.int8.operands import Activation, Floats, Norm, Weights
from khichdi_kernels.int8.products import beats_float32, packed
from khichdi_kernels.simd import LANES

LARGEST_WEIGHT = 63  # any two of this size leave room in the 16 bits in which a processor adds their products
_LEAST_DIM = 256  # a narrower encoder spends its time elsewhere
_LEAST_SCALE = 1e-14
_LARGEST_RATIO = 1024  # after a ReLU, the usual size may be zero
# The quantile of the columns' sizes above which one shrinks. After an activation most are near zero.
_USUAL_STATE, _USUAL_ACTIVATION = 0.5, 0.98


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

    @cached_property
    def operands(self) -> Weights:
        return Weights(self._product, *map(_array, (self.scales, self.row_sums, self.bias, self.input_gains)))

    def forward(self, states: Tensor) -> Tensor:
        """(tokens, inputs) to (tokens, outputs)"""
        return torch.from_numpy(int8_linear(_array(states), self.operands))

    def set_extra_state(self, weight: Tensor) -> None:
        self._product = packed(weight)

    def get_extra_state(self) -> Tensor:
        return self._product.unpacked()


class _LayerOperands(NamedTuple):
    heads: int
    project: Weights
    output: Weights
    first_norm: tuple[Floats, Floats, float]
    widen: Weights
    narrow: Weights
    second_norm: tuple[Floats, Floats, float]


class _QuantisedLayer(nn.Module):
    """It takes over a layer's blocks, and gives each product the work that follows it."""

    def __init__(self, layer: Any, activation: Activation) -> None:
        super().__init__()
        self.mixing = layer.mixing
        self.feed_forward = layer.feed_forward
        self.activation = activation

    @cached_property
    def _operands(self) -> _LayerOperands:
        attention, feed_forward = self.mixing.attention, self.feed_forward
        return _LayerOperands(
            heads=attention.heads,
            project=attention.project.operands,
            output=attention.output.operands,
            first_norm=_norm_operands(self.mixing.norm),
            widen=feed_forward.widen.operands,
            narrow=feed_forward.narrow.operands,
            second_norm=_norm_operands(feed_forward.norm),
        )

    def forward(self, states: Tensor, batch: PackedBatch, wanted: Tensor | None = None) -> Tensor:
        layer, inputs = self._operands, _array(states)
        mixed = self_attention(int8_linear(inputs, layer.project), batch.offsets.numpy(), heads=layer.heads)
        if wanted is not None:
            inputs, mixed = inputs[wanted.numpy()], mixed[wanted.numpy()]
        middle = int8_linear(mixed, layer.output, norm=Norm(inputs, *layer.first_norm))
        hidden = int8_linear(middle, layer.widen, activation=self.activation)
        return torch.from_numpy(int8_linear(hidden, layer.narrow, norm=Norm(middle, *layer.second_norm)))


def _norm_operands(norm: nn.LayerNorm) -> tuple[Floats, Floats, float]:
    return _array(norm.weight), _array(norm.bias), float(norm.eps)


def _array(tensor: Tensor) -> Floats:
    return np.ascontiguousarray(tensor.numpy(force=True), np.float32)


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
    """For each linear layer that follows a layer norm or an activation, (inputs,).

    A few columns of BERT's states are many times larger than the rest, whatever the text, and would leave those few
    levels. So they shrink by the root of that ratio, and their weights grow (SmoothQuant, Xiao et al. 2023).
    """
    gains = {}

    def measure(usual_quantile: float, linear: nn.Module, inputs: tuple[Tensor]) -> None:
        sizes = inputs[0].square().mean(0).sqrt() + _LEAST_SCALE
        ratios = (sizes / sizes.quantile(usual_quantile)).clamp(1, _LARGEST_RATIO)
        # Powers of two, on which the last bits of a float product have no say.
        gains[linear] = 2 ** -ratios.sqrt().log2().round()

    for layer in bert.layers:
        layer.mixing.attention.project.register_forward_pre_hook(partial(measure, _USUAL_STATE))
        layer.feed_forward.widen.register_forward_pre_hook(partial(measure, _USUAL_STATE))
        layer.feed_forward.narrow.register_forward_pre_hook(partial(measure, _USUAL_ACTIVATION))
    bert(sample, batch)
    return gains
