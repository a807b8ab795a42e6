import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from khichdi_kernels import simd
from khichdi_kernels.skipgram import NegativeSampler, cpu, reference
from khichdi_kernels.skipgram.noise import alias_table


@given(
    contexts=st.lists(st.integers(0, 11), min_size=1, max_size=10),
    true_word=st.integers(0, 11),
    negatives=st.lists(st.integers(0, 11), min_size=1, max_size=11),
    width=st.sampled_from([64, 320]),
    scale=st.sampled_from([0.1, 3]),
)
def test_a_window_equals_the_reference(contexts, true_word, negatives, width, scale):
    ours = list(np.random.default_rng(0).normal(0, scale, (2, 12, width)).astype(np.float32))
    exact = [matrix.astype(np.float64) for matrix in ours]
    contexts, targets = np.array(contexts, np.int32), np.array([true_word, *negatives], np.int32)
    room = np.zeros(128, np.float32), np.zeros((10, width), np.float32)
    cpu.train_window(*ours, contexts, targets, targets, 0.05, room)
    with np.errstate(over="ignore"):
        reference.train_window(*exact, contexts, targets, 0.05)
    np.testing.assert_allclose(ours, exact, atol=1e-4 * scale)


@given(st.lists(st.floats(1e-3, 1e6), min_size=1, max_size=50))
def test_the_alias_table_holds_the_distribution(weights):
    table = alias_table(np.array(weights))
    share = np.minimum(table["share"], 1).astype(np.float64)
    chances = share + np.bincount(table["alias"], 1 - share, len(table))
    np.testing.assert_allclose(chances / len(table), np.array(weights) / sum(weights), atol=1e-6)


@pytest.mark.parametrize(("window", "negatives", "width"), [(3, 4, 64), (16, 31, 128)])
def test_tritons_windows_equal_the_reference(window, negatives, width):
    gpu = pytest.importorskip("khichdi_kernels.skipgram.gpu")
    random, device = np.random.default_rng(0), "cuda" if torch.cuda.is_available() else "cpu"
    exact = random.normal(0, 0.2, (2, 6, width))  # six words, so every window repeats some
    sentences = np.repeat([0, 2, 3], [4, 1, 18])
    drawn = {
        "targets": random.integers(6, size=(len(sentences), 1 + negatives)),
        "sentences": sentences,
        "reaches": random.integers(window - 2, window + 1, len(sentences)),
    }
    ours = torch.tensor(exact, dtype=torch.float32, device=device)
    tensors = {name: torch.tensor(each, device=device) for name, each in drawn.items()}
    gpu.train_windows(*ours, **tensors, window=window, rate=0.01)
    for centre, (targets, sentence, reach) in enumerate(zip(*drawn.values(), strict=True)):
        near = [at for at in np.flatnonzero(sentences == sentence) if 0 < abs(at - centre) <= reach]
        reference.train_window(*exact, drawn["targets"][near, 0], targets, 0.01)
    np.testing.assert_allclose(ours.cpu(), exact, atol=5e-3 if device == "cuda" else 1e-5)  # a GPU's dot is TF32


def trained_rows(sentences, keep, noise, triton_on=None):
    """Which input rows and which output rows one pass moves."""
    sampler = NegativeSampler(dim=5, keep=np.array(keep), noise=np.array(noise), window=3, negatives=2)
    sampler.inputs[:] = sampler.outputs[:] = 0.5
    words, offsets = np.array([*np.concatenate(sentences)], np.int32), np.cumsum([0, *map(len, sentences)])
    sampler.train(words, offsets, rates=(0.1, 0.1), threads=1, random=np.random.default_rng(0), triton_on=triton_on)
    return [np.flatnonzero((matrix != 0.5).any(1)).tolist() for matrix in (sampler.inputs, sampler.outputs)]


@pytest.fixture
def triton_on(backend, device):
    return device if backend == "triton" else None


def test_windows_stay_within_a_sentence_and_negatives_follow_the_noise(triton_on):
    assert trained_rows([[], [0], [1, 2], [], [3]], [1] * 6, [0, 0, 0, 0, 0, 1.0], triton_on) == [[1, 2], [1, 2, 5]]


def test_a_subsampled_word_is_not_trained(triton_on):
    assert trained_rows([[0, 1, 2]], [1, 0, 1, 1], [0, 0, 0, 1.0], triton_on) == [[0, 2], [0, 2, 3]]


def test_a_word_outside_the_matrices_is_refused():
    with pytest.raises(IndexError):
        trained_rows([[0, 2]], [1, 1], [1.0, 1.0])


def test_vector_exp():
    @njit
    def exp_in_place(numbers):
        for at in range(0, len(numbers), simd.LANES):
            simd.store(numbers, at, simd.exp(simd.load(numbers, at)))

    numbers = np.append(np.linspace(-30, 30, 3198), [-np.inf, np.nan]).astype(np.float32)
    wanted = np.exp(numbers.astype(np.float64))
    exp_in_place(numbers)
    np.testing.assert_allclose(numbers, wanted, rtol=2e-6)


def test_negatives_that_serve_twice_still_follow_the_noise():
    """With zero outputs every score is zero, so each use moves a negative's row by the same small step."""
    noise = np.array([0, 0, 1, 3, 6.0])
    sampler = NegativeSampler(dim=300, keep=np.ones(5), noise=noise, window=1, negatives=5)
    sampler.inputs[:, 0] = 1
    words = np.tile(np.int32([0, 1]), 2000)
    sampler.train(words, np.arange(0, 4001, 2), rates=(1e-7, 1e-7), threads=1, random=np.random.default_rng(0))
    uses = sampler.outputs[2:, 0] / -0.5e-7
    np.testing.assert_allclose(uses, 5 * len(words) * noise[2:] / noise.sum(), rtol=0.1)
