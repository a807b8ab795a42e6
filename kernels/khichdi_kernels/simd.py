"""A vector of 32 floats for Numba code.

Numba vectorises simple loops but cannot keep a block of sums in registers, which is what small
matrix products need. LLVM maps this type to what the processor has: two AVX-512 registers, four
AVX2 ones or eight NEON ones. Nothing here checks bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from khichdi_kernels.compiling import helper

LANES = 32

Vector = Any  # exists in compiled code only
_Intrinsic = tuple[Any, Callable[..., Any]]
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)


class _VectorType(types.Type):
    """What Numba calls a vector."""

    def __init__(self, lanes: int) -> None:
        super().__init__(f"float32x{lanes}")
        self.floats = ir.VectorType(ir.FloatType(), lanes)


_vector, _sixteen = _VectorType(LANES), _VectorType(16)


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, numba_type.floats)


@helper
def whole_vectors(count: int) -> int:
    return (count + LANES - 1) // LANES * LANES


def _address(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any) -> Any:
    """The address of element `arguments[1]` of the contiguous array `arguments[0]`, read flat."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), pointee.as_pointer())


def call(builder: Any, name: str, result: Any, *arguments: Any, fastmath: tuple[str, ...] = ()) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, arguments, fastmath=fastmath)


def _loader(kind: _VectorType) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, kind.floats), align=4, typ=kind.floats)

    return intrinsic(lambda _, array, at: (kind(array, types.intp), emit))


load, load_sixteen, load_eight = _loader(_vector), _loader(_sixteen), _loader(_VectorType(8))


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> _Intrinsic:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, vector.floats), align=4)

    return types.void(array, types.intp, vector), emit


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> _Intrinsic:
    """Start to bring this element's cache line from memory into the second-level cache."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, ir.IntType(8))
        for_reading, second_level, of_data = map(ir.IntType(32), (0, 2, 1))
        call(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, second_level, of_data)

    return types.void(array, types.intp), emit


def _splatter(kind: _VectorType) -> Any:
    """The value in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        unset = kind.floats(ir.Undefined)
        first = builder.insert_element(unset, arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, unset, ir.VectorType(ir.IntType(32), kind.floats.count)(None))  # zeros

    return intrinsic(lambda _, value: (kind(types.float32), emit))


splat, splat_sixteen = _splatter(_vector), _splatter(_sixteen)


@intrinsic
def total(_: Any, vector: Any) -> _Intrinsic:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name, zero = f"llvm.vector.reduce.fadd.v{LANES}f32", ir.FloatType()(-0.0)
        return call(builder, name, ir.FloatType(), zero, arguments[0], fastmath=("reassoc",))

    return types.float32(_vector), emit


def _extreme_of_lanes(reduction: str) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"llvm.vector.reduce.{reduction}.v{LANES}f32"
        return call(builder, name, ir.FloatType(), arguments[0], fastmath=("nnan",))

    return intrinsic(lambda _, vector: (types.float32(_vector), emit))


largest, smallest = _extreme_of_lanes("fmax"), _extreme_of_lanes("fmin")


def _extreme_of_two(comparison: str) -> Any:
    """Lane by lane. A NaN in `vector` stays."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, *arguments), *arguments)

    return intrinsic(lambda _, bound, vector: (vector(vector, vector), emit))


maximum, minimum = _extreme_of_two(">"), _extreme_of_two("<")


@intrinsic
def _two_to_the(_: Any, exponent: Any) -> _Intrinsic:
    """For whole exponents from -127, which gives zero, to 127: they go straight into a float's bits."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        biased = builder.add(builder.fptosi(arguments[0], _INTEGERS), _INTEGERS([127] * LANES))
        return builder.bitcast(builder.shl(biased, _INTEGERS([23] * LANES)), _FLOATS)

    return _vector(_vector), emit


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @type_callable(operation)
    def result_type(context: Any) -> Callable[[Any, Any], Any]:
        return lambda left, right: left if left == right and isinstance(left, _VectorType) else None

    @lower_builtin(operation, _VectorType, _VectorType)
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        # "contract" lets a product and a sum become one instruction.
        return getattr(builder, instruction)(*arguments, flags=("contract",))


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")

_ROUNDER = 1.5 * 2**23  # adding this to a float32 leaves no bits for a fraction
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(7, -1, -1))


@helper
def exp(x: Vector) -> Vector:
    """e**x for x up to 88, as 2**n * e**r with a small r. Zero below -88."""
    x = maximum(splat(-88.0), x)
    n = x * splat(1 / math.log(2)) + splat(_ROUNDER) - splat(_ROUNDER)
    r = x - n * splat(math.log(2))
    series = splat(0.0)
    for coefficient in _EXP_SERIES:
        series = series * r + splat(coefficient)
    return series * _two_to_the(n)
