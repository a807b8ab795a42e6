import pytest
import torch

from khichdi_kernels import use_backend


@pytest.fixture(params=["numba", "triton"])
def backend(request):
    if request.param == "triton":
        pytest.importorskip("triton")
    with use_backend(request.param):
        yield request.param


@pytest.fixture
def device(backend):
    return "cuda" if backend == "triton" and torch.cuda.is_available() else "cpu"


@pytest.fixture(params=[torch.float32, torch.float16, torch.bfloat16], ids=str)
def dtype(request, backend, device):
    if request.param == torch.bfloat16 and (backend, device) == ("triton", "cpu"):
        pytest.skip("Triton's interpreter has no bfloat16 arithmetic")
    return request.param


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)
