"""Builds every Triton kernel for one GPU generation, and prints a JSON line for each.

A script, as it needs a process in which the interpreter is off.
"""

import json
import re
import sys

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from khichdi_kernels import launching
from khichdi_kernels.attention import gpu as attention
from khichdi_kernels.lazy_adam import gpu as lazy_adam
from khichdi_kernels.losses import gpu_kernels as losses
from khichdi_kernels.losses.gpu import TILE_CELLS, tiling
from khichdi_kernels.skipgram import LARGEST_GPU_WINDOW, MOST_GPU_NEGATIVES
from khichdi_kernels.skipgram import gpu as skipgram

TYPES = {
    **dict.fromkeys(["log_sums", "losses", "loss", "sums", "gradient", "class_weights"], "*fp32"),
    **dict.fromkeys(["offsets", "targets", "rows", "order", "ends", "sentences", "reaches"], "*i64"),
    **dict.fromkeys(["count", "ignore_index", "tokens", "tiles", "cells"], "i64"),
    **dict.fromkeys(["seed", "least", "sequences", "halvings"], "i32"),
    **dict.fromkeys(["factor", "mean_beta", "square_beta", "rate", "epsilon"], "fp32"),
}
ATTENTION = attention.forward_kernel, attention.backward_kernel
DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
BUILDS = [
    (ATTENTION, "bf16", attention.constants(2, attention.LARGEST_HEAD_BYTES // 2, stride=1536, drop=True)),
    (ATTENTION, "fp16", attention.constants(2, 4, stride=8, drop=False)),
    ([losses.focal_kernel], "fp32", tiling(3) | {"GAMMA": 2.0, "WEIGHTED": True, "REDUCTION": "mean"}),
    ([losses.focal_kernel], "bf16", tiling(5000) | {"GAMMA": 0.0, "WEIGHTED": False, "REDUCTION": "none"}),
    ([losses.hinge_kernel], "bf16", tiling(6) | {"REDUCTION": "by tile"}),
    ([losses.kl_kernel], "fp32", tiling(6) | {"SMOOTHING": 0.1, "SOFT": False, "REDUCTION": "sum"}),
    ([losses.kl_kernel], "fp16", tiling(5000) | {"SMOOTHING": 0.0, "SOFT": True, "REDUCTION": "by tile"}),
    ([losses.binary_kernel], "fp16", tiling(1) | {"REDUCTION": "mean"}),
    ([losses.finish_kernel], "fp32", {"MEAN": True, "CELLS": TILE_CELLS}),
    ([lazy_adam.step_kernel], "fp32", {"DIM": 300, "LANES": lazy_adam.LANES}),
    ([skipgram.windows_kernel], "fp32", skipgram.constants(320, LARGEST_GPU_WINDOW, MOST_GPU_NEGATIVES)),
]
if sys.argv[1] == "80":  # the slowest build. It uses no tensor cores, which are where the generations differ.
    BUILDS.append((ATTENTION, "fp32", attention.constants(6, attention.LARGEST_HEAD_BYTES // 4, 768, drop=True)))


def options_of(kernel, dtype, constants):
    if kernel in ATTENTION:
        return launching.OPTIONS | attention.options(constants["SIZE"], DTYPES[dtype])
    return launching.OPTIONS | ({"num_stages": 1} if kernel is skipgram.windows_kernel else {})


for kernels, dtype, constants in BUILDS:
    for kernel in kernels:
        types = {name: "constexpr" if name in constants else TYPES.get(name, f"*{dtype}") for name in kernel.arg_names}
        types |= {"targets": "*fp32"} if constants.get("SOFT") else {}
        # A launch finds its pointers aligned, and the compiler then buffers more.
        aligned = [at for at, kind in enumerate(types.values()) if kind[0] == "*"]
        source = ASTSource(kernel, types, constants, {(at,): [["tt.divisibility", 16]] for at in aligned})
        target = GPUTarget("cuda", int(sys.argv[1]), 32)
        built = triton.compile(source, target=target, options=options_of(kernel, dtype, constants))
        # An offset may be 32-bit only if it is one number, a program's id, and not a tile of addresses.
        narrow = re.findall(r"tt\.addptr .*, tensor<[\dx]+xi32>", built.asm["ttir"])
        facts = {"machine_code": len(built.asm["cubin"]), "shared": built.metadata.shared, "narrow": narrow}
        print(json.dumps({"kernel": kernel.__name__, **facts}))
