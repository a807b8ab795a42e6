import pytest
import torch

from khichdi_kernels.dropout import dropout


@pytest.mark.parametrize("share", [0.1, 0.7])
def test_it_drops_its_share_evenly_and_keeps_the_mean(share):
    torch.manual_seed(0)
    values = torch.ones(2000, 67, requires_grad=True)
    dropped = dropout(values, share)
    is_gone = (dropped == 0).float()
    assert dropped.unique().tolist() == pytest.approx([0, 1 / (1 - share)])
    assert is_gone.mean(0).tolist() == pytest.approx([share] * 67, abs=0.045)
    assert float((is_gone[:, 1:] * is_gone[:, :-1]).mean()) == pytest.approx(share**2, abs=0.005)
    assert torch.equal(torch.autograd.grad(dropped.sum(), values)[0], dropped)


def test_torchs_seed_repeats_the_mask_and_the_next_call_has_a_new_one():
    values = torch.ones(500)
    torch.manual_seed(0)
    first, second = dropout(values, 0.5), dropout(values, 0.5)
    torch.manual_seed(0)
    assert torch.equal(dropout(values, 0.5), first)
    assert not torch.equal(first, second)


def test_the_ends_of_the_range_and_no_values():
    values = torch.ones(3, 2)
    assert torch.equal(dropout(values, 0), values)
    assert not dropout(values, 1).any()
    assert dropout(values[:0], 0.5).shape == (0, 2)
