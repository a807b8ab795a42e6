"""Handing a compiled function to Numba's pool of threads.

A `prange` does the same, but optimises its body four times over and takes seconds to compile.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_INTEGER, _ADDRESS = cgutils.intp_t, cgutils.voidptr_t
# The pool runs a NumPy inner loop: (each array's start, the number of steps, each array's stride, anything else).
_LOOP = ir.FunctionType(ir.VoidType(), [_INTEGER.as_pointer()] * 3 + [_ADDRESS])
# The loop and its arguments, then the numbers of inner dimensions, of arrays and of threads.
_PARALLEL_FOR = ir.FunctionType(ir.VoidType(), [_ADDRESS] * 5 + [_INTEGER] * 3)
_ARGUMENTS, _WORKERS, _SUCCEEDED = range(3)  # the fields of a job


@intrinsic
def on_each_worker(typing: Any, share: Any, arguments: Any, workers: Any, threads: Any) -> tuple[Any, Callable]:
    """Call `share(*arguments, worker, workers)` for each worker, and say whether none raised.

    One thread leaves the pool alone.
    """
    share_signature = share.get_call_type(typing, (*arguments, types.intp, types.intp), {})

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        _, argument_values, worker_count, thread_count = values
        fields = cgutils.make_anonymous_struct(builder, [argument_values, worker_count, cgutils.true_byte])
        job = cgutils.alloca_once_value(builder, fields)
        loop = _loop_over_workers(context, builder.module, share.dispatcher.overloads[share_signature.args], job.type)
        # The one "array" starts at address 0 and has a stride of 1, so that an element's address is a worker's number.
        start, steps, stride = (cgutils.alloca_once_value(builder, n) for n in (_INTEGER(0), worker_count, _INTEGER(1)))
        loop_arguments = [start, steps, stride, builder.bitcast(job, _ADDRESS)]
        with builder.if_else(builder.icmp_signed("==", thread_count, _INTEGER(1))) as (alone, together):
            with alone:
                builder.call(loop, loop_arguments)
            with together:
                parallel_for = cgutils.get_or_insert_function(builder.module, _PARALLEL_FOR, "numba_parallel_for")
                addresses = [builder.bitcast(pointer, _ADDRESS) for pointer in (loop, *loop_arguments)]
                builder.call(parallel_for, [*addresses, _INTEGER(0), _INTEGER(1), thread_count])
        return cgutils.as_bool_bit(builder, builder.load(cgutils.gep_inbounds(builder, job, 0, _SUCCEEDED)))

    return types.boolean(share, arguments, types.intp, types.intp), emit


def _loop_over_workers(context: Any, module: Any, share: Any, job_type: Any) -> Any:
    """`share` is what Numba made of it."""
    loop = ir.Function(module, _LOOP, "loop_over_workers")
    loop.linkage = "internal"
    loop.attributes.add("noinline")  # or the share would be compiled twice
    builder = ir.IRBuilder(loop.append_basic_block())
    start, steps, _, job_address = loop.args
    job = builder.bitcast(job_address, job_type)
    arguments, workers = (builder.load(cgutils.gep_inbounds(builder, job, 0, at)) for at in (_ARGUMENTS, _WORKERS))
    context.add_linking_libs([share.library])
    with cgutils.for_range(builder, builder.load(steps)) as step:
        worker = builder.add(builder.load(start), step.index)
        values = [*cgutils.unpack_tuple(builder, arguments), worker, workers]
        status, _ = context.call_internal_no_propagate(builder, share.fndesc, share.signature, values)
        with cgutils.if_unlikely(builder, status.is_error):
            builder.store(cgutils.false_byte, cgutils.gep_inbounds(builder, job, 0, _SUCCEEDED))
    builder.ret_void()
    return loop
