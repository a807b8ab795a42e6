"""Max pooling in plain PyTorch, which is also what a GPU runs."""

import torch
from torch import Tensor

_MAX_MODE = 2  # as torch numbers its bags' modes


def max_pool(states: Tensor, offsets: Tensor) -> Tensor:
    tokens = torch.arange(len(states), device=states.device)
    if not (states.requires_grad and len(states)):
        return torch.nn.functional.embedding_bag(tokens, states, offsets, mode="max", include_last_offset=True)
    # On a CPU, a bag's own gradient of a maximum takes an operation for each column.
    *_, winners = torch.embedding_bag(states.detach(), tokens, offsets[:-1], mode=_MAX_MODE)
    return states.gather(0, winners.clamp(min=0)) * (offsets.diff()[:, None] > 0)
