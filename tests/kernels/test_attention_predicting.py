import numpy as np
import pytest
import torch

from khichdi_kernels import packed_attention, use_backend
from khichdi_kernels.attention.predicting import self_attention


@pytest.mark.parametrize(("heads", "size"), [(1, 32), (3, 64), (2, 26)])
@pytest.mark.parametrize("lengths", [[1], [70, 0, 1, 32, 33, 2, 0], [0]], ids=str)
def test_it_equals_the_reference(heads, size, lengths):
    offsets = np.cumsum([0, *lengths])
    parts = torch.randn(offsets[-1], 3, heads, size)
    with use_backend("reference"):
        expected = packed_attention(*parts.unbind(1), torch.from_numpy(offsets)).flatten(1)
    np.testing.assert_allclose(self_attention(parts.flatten(1).numpy(), offsets, heads=heads), expected, atol=1e-5)


@pytest.mark.parametrize("offsets", [[0, 5], [1, 4], [0, 9, 4]], ids=str)
def test_offsets_that_do_not_fit_are_refused(offsets):
    with pytest.raises(ValueError, match="offsets"):
        self_attention(np.zeros((4, 96), np.float32), np.array(offsets), heads=1)
