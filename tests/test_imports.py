"""Imports run one way. Those within functions count too."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A part may import those before it, and none after.
ORDER = [
    "khichdi_kernels",
    "errors",
    "options",
    "workers",
    "console",
    "text",
    "data",
    "ngrams",
    "models",
    "evaluation",
    "training",
    "embeddings",
    "estimators",
    "serving",
    "cli",
    "__main__",
    "__init__",
    "recipes",
    "benchmarks",
]


def part_of(module):
    first, second, *_ = *module.split("."), "__init__"
    return second if first == "khichdi" else first


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            if node.module == "khichdi":
                yield from (f"khichdi.{alias.name}" if alias.name in ORDER else "khichdi" for alias in node.names)
            else:
                yield node.module


@pytest.mark.parametrize("package", ["engine/khichdi", "kernels/khichdi_kernels", "recipes"])
def test_no_part_imports_one_above_it(package):
    folder, upward = ROOT / package, []
    for path in folder.rglob("*.py"):
        own = ORDER.index(part_of(".".join(path.relative_to(folder.parent).with_suffix("").parts)))
        upward += [f"{path.name}: {module}" for module in imported_by(path) if part_of(module) in ORDER[own + 1 :]]
    assert upward == []


def test_help_imports_nothing_heavy():
    probe = "import sys, khichdi.cli; print(*{'torch', 'numba', 'numpy', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).split() == []
