"""What importing costs and changes. import-linter holds the direction of imports: see pyproject.toml."""

import subprocess
import sys

import pytest

from khichdi.runtime.devices import share_cores

HEAVY = {"torch", "numba", "numpy", "sklearn", "matplotlib"}
EVERY_MODULE = """
import csv, ctypes, importlib, os, pkgutil
import matplotlib.figure, numba, sklearn, torch  # what these do is not ours
before = dict(os.environ), csv.field_size_limit()
load, opened = ctypes.CDLL.__init__, []
ctypes.CDLL.__init__ = lambda self, name, *more, **options: (opened.append(name), load(self, name, *more, **options))[1]
import khichdi
for module in pkgutil.walk_packages(khichdi.__path__, "khichdi."):
    if module.name != "khichdi.__main__":
        importlib.import_module(module.name)
assert (dict(os.environ), csv.field_size_limit()) == before
assert None not in opened, "the C library was opened, as for mallopt"
"""


def modules_after(code, *arguments):
    script = f"import sys, khichdi; {code}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script, *arguments], text=True).split())


def test_help_imports_nothing_heavy():
    assert not modules_after("import khichdi.cli") & HEAVY


def test_predicting_imports_nothing_that_fits(fixtures):
    no_network = "sys.addaudithook(lambda event, _: event in ('socket.connect', 'socket.getaddrinfo') and sys.exit(1))"
    code = f"{no_network}; [khichdi.load(each).explain(['mast']) for each in sys.argv[1:]]"
    found = modules_after(code, fixtures / "released/models/from-fast", "ready:abuse")
    assert not found & {"khichdi.fit", "torch"}


def test_a_plain_fit_imports_nothing_for_transfer_or_distillation():
    found = modules_after("khichdi.Classifier('fast').fit([f'a{n} b{n % 2}' for n in range(12)], [0, 1] * 6)")
    assert "khichdi.fit.classifier" in found
    assert not found & {"khichdi.fit.transfer", "khichdi.fit.distillation", "khichdi.linear.self_training", "torch"}


def test_importing_changes_nothing_in_the_process():
    subprocess.run([sys.executable, "-c", EVERY_MODULE], check=True)


@pytest.mark.parametrize(
    ("given", "spins"), [({}, "2000"), ({"GOMP_SPINCOUNT": "7"}, "7"), ({"OMP_WAIT_POLICY": "ACTIVE"}, None)]
)
def test_threads_spin_briefly_unless_the_user_has_chosen(monkeypatch, given, spins):
    monkeypatch.setattr("os.environ", environment := dict(given))
    share_cores()
    assert environment.get("GOMP_SPINCOUNT") == spins
