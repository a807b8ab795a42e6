"""Teaching a small model to give a large one's probabilities, from texts that need no labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.console import note, progress
from khichdi.data.examples import Examples
from khichdi.data.folds import assign_folds
from khichdi.errors import InputError
from khichdi.estimators.blend import Blend
from khichdi.estimators.calibration import Calibration, softmax
from khichdi.estimators.fitting import FOLDS, TrainedMember
from khichdi.estimators.settings import NetworkSettings
from khichdi.ngrams.training import NgramSettings, train_ngrams
from khichdi.options import DeviceName, Student
from khichdi.text.tokens import sentences_of
from khichdi.training.devices import choose_device

LEAST_TEXTS = 50
# A teacher's answers hold no noise, so its student may fit them more closely than it would labels.
_LINEAR = NgramSettings(cost=1.0)
_NETWORK = NetworkSettings(epochs=8, dropout=0.2)
_LARGEST_LOGIT = 8.0  # beyond it the teacher is sure, and how sure is not worth the student's effort
_CALIBRATION_SPREAD = 0.5
_TEXTS_PER_TICK = 200


class Distilled(NamedTuple):
    student: Blend
    agreement: list[float]  # by task: the share of held-out texts on which it answers as the teacher does


@dataclass(kw_only=True)
class Lesson:
    teacher: Blend
    texts: Sequence[str]
    seed: int = 0
    device: DeviceName = "auto"

    def __post_init__(self) -> None:
        self.texts = list(dict.fromkeys(self.texts))
        self._folds = assign_folds(self.texts, np.zeros((len(self.texts), 1), np.int64), FOLDS, self.seed)
        if len(self.texts) < LEAST_TEXTS or not self._folds.any():
            raise InputError(f"distilling needs at least {LEAST_TEXTS} different texts, and works best with thousands")
        note(f"The teacher is scoring {len(self.texts):,} texts")
        ticks = [self.texts[at : at + _TEXTS_PER_TICK] for at in range(0, len(self.texts), _TEXTS_PER_TICK)]
        parts = [self.teacher.logits(some) for some in progress(ticks, "Scoring")]
        self._logits = list(map(np.concatenate, zip(*parts, strict=True)))
        answers = [
            output.decision(softmax(own)) for output, own in zip(self.teacher.outputs, self._logits, strict=True)
        ]
        self._examples = Examples(self.texts, self.teacher.tasks, np.transpose(answers))

    def teach(self, student: Student) -> Distilled:
        """The student takes over the teacher's way of choosing a class, but no threshold, whose promise is its own."""
        note(f"Training the {student} student")
        rows = np.flatnonzero(self._folds == 0) if student == "compact" else np.arange(len(self.texts))
        member, held_out = self._network(rows) if student == "compact" else self._linear()
        scores, outputs, agreement = held_out[:, None], [], []
        for at, (output, logits) in enumerate(zip(self.teacher.outputs, self._logits, strict=True)):
            plain = Calibration.plain(held_out.shape[1], self._examples.columns_of(at))
            calibration = plain.adjusted(scores, softmax(logits[rows]), _CALIBRATION_SPREAD)
            outputs.append(replace(output, calibration=calibration, threshold=None))
            answers = outputs[-1].answer(scores).classes
            agreement.append(float(np.mean(answers == self._examples.targets[rows, at])))
        kind = {"backbone": student} if student == "compact" else {"preset": student}
        training = {**kind, "metric": self.teacher.training.get("metric", "accuracy"), "random_state": self.seed}
        return Distilled(replace(self.teacher, members=[member], outputs=outputs, training=training), agreement)

    def _linear(self) -> TrainedMember:
        """Ridge regression on the teacher's logits."""
        centred = (np.maximum(own - own.max(1, keepdims=True), -_LARGEST_LOGIT) for own in self._logits)
        wanted = np.hstack([own - own.mean(1, keepdims=True) for own in centred])
        return TrainedMember(*train_ngrams(self._examples, self._folds, _LINEAR, seed=self.seed, wanted=wanted))

    def _network(self, held: NDArray[np.int64]) -> TrainedMember:
        """One compact network, by the KL divergence from the teacher. Its scores are for the rows held out."""
        import torch

        from khichdi.estimators.backbones import FromScratch
        from khichdi.estimators.networks import NetworkBag, team_scores
        from khichdi.models.packed import sent_to
        from khichdi.models.storage import round_as_stored
        from khichdi.training.loop import seeded, train
        from khichdi.training.method import Method
        from khichdi_kernels import kl_divergence

        backbone = FromScratch("compact", sentences_of(self.texts), _NETWORK, self.seed, verbose=True)
        sequences, kept = backbone.embedder.read(self.texts), np.setdiff1d(np.arange(len(self.texts)), held)
        wanted = list(map(softmax, self._logits))
        with seeded(self.seed):
            (network,) = backbone.networks([self.teacher.tasks], sequences)

        def batch_loss(rows: NDArray[np.int64]) -> torch.Tensor:
            outputs = network.head.split(network(network.pack([sequences[row] for row in kept[rows]])))
            losses = [
                kl_divergence(head.scores(logits), sent_to(network.device, own[kept[rows]]))
                for (head, logits), own in zip(outputs, wanted, strict=True)
            ]
            return torch.stack(losses).sum()

        network.to(choose_device(self.device))
        train(
            network,
            batch_loss,
            rows=len(kept),
            plan=backbone.plan(len(kept), Method()),
            seed=self.seed,
            title="Training,",
        )
        round_as_stored(network.cpu())
        return TrainedMember(NetworkBag([[network]]), team_scores([network], [sequences[row] for row in held]))
