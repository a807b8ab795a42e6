import os
import subprocess
import sys

KERNEL = """
from khichdi_kernels.compiling import compiled
from khichdi_probe.middle import LANES

@compiled()
def lanes():
    return LANES
"""


def test_a_cached_kernel_follows_a_change_in_a_file_that_it_imports(tmp_path):
    (package := tmp_path / "khichdi_probe").mkdir()
    for name, code in {"__init__": "", "kernel": KERNEL, "middle": "from khichdi_probe.simd import LANES"}.items():
        (package / f"{name}.py").write_text(code)

    def result_and_cache_hits(lanes):
        (package / "simd.py").write_text(f"LANES = {lanes}")
        script = "from khichdi_probe.kernel import lanes; print(lanes(), len(lanes.stats.cache_hits))"
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment).split()

    assert [result_and_cache_hits(lanes) for lanes in (8, 8, 16)] == [[b"8", b"0"], [b"8", b"1"], [b"16", b"0"]]
