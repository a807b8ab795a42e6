"""GPUs that cannot do all that they seem to. The CPU stands in for each, with Triton's interpreter."""

import sys

import pytest
import torch

from khichdi import SkipGram
from khichdi.errors import InputError
from khichdi.runtime import devices
from khichdi_kernels import backends
from khichdi_kernels.implementations import implementation

STAND_IN = torch.device("cuda" if torch.cuda.is_available() else "cpu")
ATTENTION = "attention", torch.float32, 2, 8, 48, True
LOSSES = ["focal_loss", "hinge_loss", "kl_divergence", "binary_cross_entropy"]
TRIALS = [ATTENTION, ("lazy_adam", torch.float32, 5), ("skip_gram", 64, 5, 10)]
TRIALS += [("loss", torch.float32, name) for name in LOSSES]


@pytest.fixture(autouse=True)
def a_new_card(monkeypatch):
    def forget():
        for remembered in (backends.triton_runs, implementation, devices._best_device):
            remembered.cache_clear()

    monkeypatch.setattr(backends, "_without_triton", set())
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device=None: (8, 0))
    forget()
    yield
    forget()


def raising(error):
    def fail(*arguments, **options):
        raise error

    return fail


def assert_falls_back_with_one_note(caplog, cause):
    assert not any(backends.triton_runs(STAND_IN, *trial) for trial in TRIALS)
    (note,) = caplog.messages
    assert cause in note
    assert "\n" not in note


@pytest.mark.parametrize("trial", TRIALS, ids=str)
def test_a_sound_kernel_passes_and_disturbs_nothing(trial, caplog):
    pytest.importorskip("triton")
    before = torch.get_rng_state()
    with torch.inference_mode(), torch.autocast(STAND_IN.type, torch.bfloat16):
        assert backends.triton_runs(STAND_IN, *trial)
    assert torch.equal(torch.get_rng_state(), before)
    assert not caplog.messages


def test_a_t4_is_too_old_for_triton(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: (7, 5))
    assert_falls_back_with_one_note(caplog, "this card has 7.5")


def test_too_little_shared_memory_or_no_c_compiler(monkeypatch, caplog):
    errors = pytest.importorskip("triton.runtime.errors")
    faults = {
        "shared memory": errors.OutOfResources(98_304, 65_536, "shared memory"),
        "C compiler": RuntimeError("Failed to find C compiler.\nPlease specify via CC environment variable."),
    }
    for cause, error in faults.items():
        monkeypatch.setattr(backends, "_without_triton", set())
        backends.triton_runs.cache_clear()
        caplog.clear()
        monkeypatch.setattr("khichdi_kernels.launching.Launcher.__call__", raising(error))
        assert_falls_back_with_one_note(caplog, cause)


@pytest.mark.parametrize("wrong", [0.0, torch.nan])
def test_a_kernel_that_gives_a_wrong_result(monkeypatch, caplog, wrong):
    gpu = pytest.importorskip("khichdi_kernels.attention.gpu")
    monkeypatch.setattr(gpu, "attend", lambda query, key, value, *_: query * key * value * wrong)
    assert_falls_back_with_one_note(caplog, "the attention kernel gave a wrong result")


def test_a_kernel_that_fails_only_once_it_is_compiled(monkeypatch, caplog):
    gpu = pytest.importorskip("khichdi_kernels.attention.gpu")
    launches = iter([implementation("attention", "reference").attend, raising(TypeError("a new launcher"))])
    monkeypatch.setattr(gpu, "attend", lambda *arguments: next(launches)(*arguments))
    assert_falls_back_with_one_note(caplog, "a new launcher")


def test_a_loss_that_is_wrong_only_for_a_small_batch(monkeypatch, caplog):
    gpu = pytest.importorskip("khichdi_kernels.losses.gpu")
    plain = implementation("losses", "reference").hinge_loss
    monkeypatch.setattr(gpu, "hinge_loss", lambda logits, *rest: plain(logits, *rest) * (len(logits) > 32))
    assert not backends.triton_runs(STAND_IN, "loss", torch.float32, "hinge_loss")
    assert "the loss kernel gave a wrong result" in caplog.text


def test_the_switch_turns_triton_off_in_silence(monkeypatch, caplog):
    monkeypatch.setenv("KHICHDI_TRITON", "0")
    assert not backends.triton_runs(STAND_IN, *ATTENTION)
    assert not caplog.messages


def test_skip_gram_trains_on_the_cpu_where_cuda_has_no_triton(monkeypatch, caplog):
    sentences = [["yeh", "movie", "mast", "hai"]] * 5
    on_cpu = SkipGram(dim=8, threads=1).fit(sentences).vectors.matrix
    monkeypatch.setattr("khichdi.vectors.skipgram.choose_device", lambda name: "cuda")
    monkeypatch.delitem(sys.modules, "khichdi_kernels.skipgram.gpu", raising=False)
    monkeypatch.setitem(sys.modules, "triton", None)
    assert (SkipGram(dim=8, threads=1, device="auto").fit(sentences).vectors.matrix == on_cpu).all()
    (note,) = caplog.messages
    assert "import of triton" in note


@pytest.mark.parametrize("kind", [RuntimeError, torch.cuda.DeferredCudaCallError])
def test_a_p100_is_available_and_cannot_be_used(monkeypatch, capsys, kind):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    error = kind("CUDA error: no kernel image is available for execution on the device\nFor debugging…")
    monkeypatch.setattr(torch, "ones", raising(error))
    assert [devices.choose_device("auto") for _ in range(2)] == ["cpu", "cpu"]
    (note,) = capsys.readouterr().err.splitlines()
    assert "no kernel image" in note
    with pytest.raises(InputError, match=r"no kernel image.*--device cpu"):
        devices.choose_device("cuda")
