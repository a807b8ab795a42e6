"""Builds every Triton kernel for one GPU generation, and prints a JSON line for each.

A script, as it needs a process in which the interpreter is off.
"""

import json
import re
import sys

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from khichdi_kernels.attention import gpu as attention
from khichdi_kernels.lazy_adam import gpu as lazy_adam
from khichdi_kernels.losses.gpu import tiling
from khichdi_kernels.losses.gpu_kernels import BINARY, FOCAL, HINGE, KL
from khichdi_kernels.skipgram import LARGEST_GPU_WINDOW, MOST_GPU_NEGATIVES
from khichdi_kernels.skipgram import gpu as skipgram

TYPES = {
    **dict.fromkeys(["log_sums", "losses", "weights", "class_weights", "upstream"], "*fp32"),
    **dict.fromkeys(["offsets", "targets", "rows", "order", "ends", "sentences", "reaches"], "*i64"),
    **dict.fromkeys(["seed", "least", "count", "ignore_index", "upstream_stride"], "i32"),
    **dict.fromkeys(["tokens", "sequences", "halvings", "stride"], "i32"),
    **dict.fromkeys(["factor", "smoothing", "mean_beta", "square_beta", "rate", "epsilon"], "fp32"),
}
ATTENTION = attention.forward_kernel, attention.backward_kernel
STAGES = dict.fromkeys(ATTENTION, attention.STAGES) | {skipgram.windows_kernel: 1}
BUILDS = [
    (ATTENTION, "bf16", attention.constants(heads=2, size=attention.LARGEST_HEAD_BYTES // 2, dropout=0.1)),
    (ATTENTION, "fp16", attention.constants(heads=2, size=4, dropout=0)),
    (FOCAL, "fp32", tiling(3) | {"GAMMA": 2.0}),
    (FOCAL, "bf16", tiling(5000) | {"class_weights": None, "GAMMA": 0.0}),
    (HINGE, "bf16", tiling(6)),
    (KL, "fp32", tiling(6) | {"SOFT": False}),
    (KL, "fp16", tiling(5000) | {"SOFT": True}),
    (BINARY, "fp16", {"ROWS": 1024}),
    ([lazy_adam.step_kernel], "fp32", {"DIM": 300, "LANES": lazy_adam.LANES}),
    ([skipgram.windows_kernel], "fp32", skipgram.constants(320, LARGEST_GPU_WINDOW, MOST_GPU_NEGATIVES)),
]
if sys.argv[1] == "80":  # the slowest build. It uses no tensor cores, which are where the generations differ.
    BUILDS.append((ATTENTION, "fp32", attention.constants(6, size=attention.LARGEST_HEAD_BYTES // 4, dropout=0.1)))

for kernels, dtype, constants in BUILDS:
    for kernel in kernels:
        types = {name: "constexpr" if name in constants else TYPES.get(name, f"*{dtype}") for name in kernel.arg_names}
        types |= {"targets": "*fp32"} if constants.get("SOFT") else {}
        # A launch finds its pointers aligned, and the compiler then buffers more.
        aligned = [at for at, (name, kind) in enumerate(types.items()) if kind[0] == "*" or name == "stride"]
        source = ASTSource(kernel, types, constants, {(at,): [["tt.divisibility", 16]] for at in aligned})
        options = {"num_stages": STAGES[kernel]} if kernel in STAGES else {}
        built = triton.compile(source, target=GPUTarget("cuda", int(sys.argv[1]), 32), options=options)
        # An offset may be 32-bit only if it is one number, a program's id, and not a tile of addresses.
        narrow = re.findall(r"tt\.addptr .*, tensor<[\dx]+xi32>", built.asm["ttir"])
        facts = {"machine_code": len(built.asm["cubin"]), "shared": built.metadata.shared, "narrow": narrow}
        print(json.dumps({"kernel": kernel.__name__, **facts}))
