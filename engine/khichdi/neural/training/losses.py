"""Each task's loss, and how the tasks' losses add up."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor, nn

from khichdi.data.examples import Examples
from khichdi.data.tasks import NO_LABEL
from khichdi.neural.heads import Head
from khichdi.neural.training.user_loss import UserLoss
from khichdi.settings import Settings
from khichdi_kernels import cross_entropy, focal_loss, hinge_loss, kl_divergence

_UNCERTAINTY_RATE = 0.01
_LARGEST_LOG_VARIANCE = 4.0  # or a loss that reaches zero would raise its own weight for ever


class TaskLosses(nn.Module):
    def __init__(self, settings: Settings, examples: Examples, rate: float) -> None:
        """`rate` is the one that the optimiser will use."""
        super().__init__()
        self._settings = settings
        self._user_loss = UserLoss(settings.loss) if callable(settings.loss) else None
        by_head = (torch.from_numpy(examples.counts(at)).float() for at in range(len(examples.heads)))
        self._class_weights = nn.ParameterList(1 - counts / counts.sum() for counts in by_head).requires_grad_(False)
        self._fixed = nn.Buffer(torch.tensor(settings.weights_of([head.task for head in examples.heads])))
        learns_weights = settings.task_weights == "uncertainty"
        self._uncertainty = nn.Parameter(torch.zeros(len(examples.heads)), requires_grad=learns_weights)
        # At a pretrained model's rate the variances would never move.
        self._gain = _UNCERTAINTY_RATE / rate if learns_weights else 0.0

    def forward(
        self, outputs: Sequence[tuple[Head, Tensor]], targets: Tensor, row_weights: Tensor | None = None
    ) -> Tensor:
        """outputs: each task's head and its logits. targets: (rows, tasks). row_weights: (rows,)."""
        losses = torch.stack(
            [self._mean(at, head, logits, targets[:, at], row_weights) for at, (head, logits) in enumerate(outputs)]
        )
        if not self._uncertainty.requires_grad:
            return (losses * self._fixed).sum()
        # Kendall, Gal and Cipolla (2018): loss / σ² + log σ.
        has_labels = (targets != NO_LABEL).any(0)
        return (losses * self.weights() + has_labels * self._log_variances() / 2).sum()

    def weights(self) -> Tensor:
        """(tasks,)"""
        return self._fixed * (-self._log_variances()).exp()

    def _log_variances(self) -> Tensor:
        return (self._uncertainty * self._gain).clamp(-_LARGEST_LOG_VARIANCE, _LARGEST_LOG_VARIANCE)

    def _mean(self, task: int, head: Head, logits: Tensor, targets: Tensor, row_weights: Tensor | None) -> Tensor:
        if self._user_loss is not None:
            return self._user_loss(head.scores(logits), targets, row_weights)
        if row_weights is None:
            return self._loss(task, head, logits, targets, "mean")
        # The divisor is that of the plain mean. The batch's own weights would make a heavy row count for less.
        shares = (targets != NO_LABEL).float()
        if self._settings.loss == "weighted-ce":
            shares *= self._class_weights[task][targets.clamp(min=0)]
        by_row = self._loss(task, head, logits, targets, "none")
        return (by_row * row_weights).sum() / shares.sum().clamp(min=1e-9)

    def _loss(
        self, task: int, head: Head, logits: Tensor, targets: Tensor, reduction: Literal["mean", "none"]
    ) -> Tensor:
        settings = self._settings
        if settings.loss == "ce":
            return head.loss(logits, targets, reduction)
        scores = head.scores(logits)
        if settings.loss == "weighted-ce":
            return cross_entropy(scores, targets, weight=self._class_weights[task], reduction=reduction)
        if settings.loss == "hinge":
            return hinge_loss(scores, targets, reduction=reduction)
        if settings.loss == "focal":
            return focal_loss(scores, targets, gamma=settings.focal_gamma, reduction=reduction)
        return kl_divergence(scores, targets, smoothing=settings.label_smoothing, reduction=reduction)
