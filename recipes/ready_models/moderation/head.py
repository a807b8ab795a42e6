"""Training the perceptron on the encoder's vectors. The constants were chosen on dev rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from khichdi.model.scorers.meaning import Perceptron
from khichdi.neural.layers import Dropout
from khichdi.neural.training.loop import Plan, seeded, train
from recipes.ready_models.rows.comments import KINDS, Comment

OUTPUTS = 1 + len(KINDS)  # abuse, then each kind
_UNITS = 192
_INPUT_DROPOUT, _DROPOUT = 0.2, 0.3
_PLAN = Plan(epochs=14, batch_size=256, rate=2e-3, embedding_rate=0, weight_decay=0.1)
_SMOOTHING = 0.02
_MOST_DILUTION = 0.4


class Rows(NamedTuple):
    """Comments that weigh the same."""

    comments: Sequence[Comment]
    weight: float = 1.0
    may_be_rude: bool = False  # whether those that their set calls harmless may be abusive all the same


def truths_of(comments: Sequence[Comment], *, may_be_rude: bool = False) -> NDArray[np.float32]:
    """(comments, outputs): 1 or 0, or NaN where the comment's set does not judge that."""
    harmless = np.nan if may_be_rude else 0
    truths = [
        [1 if comment.is_abusive else harmless, *(comment.kinds.get(kind, np.nan) for kind in KINDS)]
        for comment in comments
    ]
    return np.array(truths, np.float32).reshape(-1, OUTPUTS)


def train_perceptron(groups: Sequence[Rows], vectors: NDArray[np.float32], seed: int) -> Perceptron:
    """vectors: (the groups' comments, dim). It gives log-odds, (texts, outputs)."""
    truths = torch.from_numpy(np.vstack([truths_of(rows.comments, may_be_rude=rows.may_be_rude) for rows in groups]))
    row_weights = torch.tensor([rows.weight for rows in groups for _ in rows.comments])
    weights = row_weights[:, None] * ~truths.isnan()
    targets = truths.nan_to_num().clamp(_SMOOTHING / 4, 1 - _SMOOTHING)
    harmless = torch.nonzero((truths == 0).all(1))[:, 0]
    centre, spread = vectors.mean(0), vectors.std(0)
    inputs = torch.from_numpy((vectors - centre) / spread)

    with seeded(seed):
        hidden, output = nn.Linear(len(centre), _UNITS), nn.Linear(_UNITS, OUTPUTS, bias=False)
    network = nn.Sequential(Dropout(_INPUT_DROPOUT), hidden, nn.ReLU(), Dropout(_DROPOUT), output)

    def batch_loss(rows: NDArray[np.int64]) -> Tensor:
        """Each vector is mixed with a harmless one. As they are means, that is like adding harmless words."""
        others = harmless[torch.randint(len(harmless), [len(rows)])]
        diluted = inputs[rows].lerp(inputs[others], _MOST_DILUTION * torch.rand(len(rows), 1) ** 2)
        return nn.functional.binary_cross_entropy_with_logits(network(diluted), targets[rows], weights[rows])

    train(network, batch_loss, rows=len(inputs), plan=_PLAN, seed=seed)
    return Perceptron(
        centre=centre,
        hidden=(hidden.weight.detach().numpy() / spread).T.astype(np.float16),
        hidden_bias=hidden.bias.detach().numpy(),
        output=output.weight.detach().numpy().T,
    )
