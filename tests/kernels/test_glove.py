import numpy as np
import pytest

from khichdi_kernels.glove import PAIR, glove_pass, reference


@pytest.mark.parametrize("dim", [1, 37])
def test_steps_equal_the_reference(dim):
    random = np.random.default_rng(0)
    pairs = np.array([(*random.integers([0, 4], [4, 8]), *random.random(2)) for _ in range(50)], PAIR)
    table, squares = random.normal(0, 0.3, (8, dim + 1)).astype(np.float32), np.ones((8, dim + 1), np.float32)
    expected = table.astype(np.float64)
    loss = reference.descend(expected, np.ones_like(expected), pairs, 0.1)
    assert glove_pass(table, squares, pairs, rate=0.1, threads=1) == pytest.approx(loss, rel=1e-4)
    np.testing.assert_allclose(table, expected, atol=1e-5)
    with pytest.raises(IndexError):
        glove_pass(table[:4], squares[:4], pairs, rate=0.1, threads=1)
