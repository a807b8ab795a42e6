import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from khichdi_kernels import cross_entropy, packed_attention

pytest.importorskip("triton")

SMALLEST_SHARED_MEMORY = 99 * 1024  # of the consumer cards from sm_80 on


@pytest.mark.parametrize("generation", [80, 90])
def test_every_kernel_builds_fits_and_has_64_bit_offsets(generation):
    from khichdi_kernels.attention import gpu as attention
    from khichdi_kernels.lazy_adam import gpu as lazy_adam
    from khichdi_kernels.losses import gpu_kernels as losses
    from khichdi_kernels.skipgram import gpu as skipgram

    command = [sys.executable, Path(__file__).with_name("compile_for_gpus.py"), str(generation)]
    # Optimising the machine code takes time, and changes nothing that is checked here.
    environment = os.environ | {"TRITON_INTERPRET": "0", "DISABLE_PTXAS_OPT": "1"}
    finished = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    builds = [json.loads(line) for line in finished.stdout.splitlines()]
    names = [name for module in (attention, lazy_adam, losses, skipgram) for name in vars(module)]
    kernels = {name for name in names if name.endswith("_kernel") and name[0] != "_"}
    assert {build["kernel"] for build in builds} == kernels
    for build in builds:
        assert build["machine_code"] > 0
        assert build["shared"] <= SMALLEST_SHARED_MEMORY
        assert build["narrow"] == []


@pytest.mark.skipif(not torch.cuda.is_available() or torch.cuda.mem_get_info()[0] < 30e9, reason="needs a 30 GB GPU")
def test_more_than_two_to_the_31_elements():
    rows = 2**31 // 1024 + 32
    numbers = torch.randn(rows, 1024, device="cuda", dtype=torch.float16)
    targets = torch.randint(1024, (rows,), device="cuda")
    whole = cross_entropy(numbers, targets, reduction="none")
    assert torch.equal(whole[-32:], cross_entropy(numbers[-32:], targets[-32:], reduction="none"))
    heads = numbers.view(rows, 16, 64)
    whole = packed_attention(heads, heads, heads, torch.arange(0, rows + 1, 32))
    assert torch.equal(whole[-32:], packed_attention(*[heads[-32:]] * 3, torch.tensor([0, 32])))
