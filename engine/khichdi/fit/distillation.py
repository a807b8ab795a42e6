"""Training a small student model to give a large teacher's probabilities, from texts that need no labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.console import note, progress
from khichdi.data.examples import Examples
from khichdi.data.folds import assign_folds
from khichdi.devices import choose_device
from khichdi.errors import InputError
from khichdi.linear.training import train_ngrams
from khichdi.model.calibration import Calibration, softmax
from khichdi.model.ensemble import Ensemble
from khichdi.model.model import Model
from khichdi.settings import DeviceName, Settings, Student
from khichdi.text.scripts import SCRIPTS, main_scripts
from khichdi.text.storable import storable_words
from khichdi.text.tokens import sentences_of

LEAST_TEXTS = 50
_STUDENTS: dict[Student, dict[str, Any]] = {
    # A teacher's scores hold no label noise, so a student may fit them more closely than it would labels.
    "fast": {"preset": "fast", "cost": 1.0},
    "compact": {"backbone": "compact", "dropout": 0.2},
}
_LEAST_EPOCHS = 8
_LARGEST_LOGIT = 8.0  # beyond it the teacher is sure, and how sure is not worth the student's effort
_CALIBRATION_SPREAD = 0.5
_TEXTS_PER_TICK = 200


class Distilled(NamedTuple):
    student: Model
    agreement: list[float]  # by task: the share of held-out texts on which it predicts what the teacher does
    texts: int


def distil(
    teacher: Model, texts: Sequence[str], student: Student, *, seed: int = 0, device: DeviceName = "auto"
) -> Distilled:
    """The student takes over the teacher's decision rule, but no threshold, which holds for the teacher alone.

    It learns the teacher's scores of whole texts. For a class that holds anywhere, it scores windows of its own.
    """
    metric, anywhere = teacher.training.get("metric", "accuracy"), teacher.training.get("anywhere")
    settings = Settings(**_STUDENTS[student], metric=metric, anywhere=anywhere, seed=seed, device=device)
    texts = list(dict.fromkeys(texts))
    folds = assign_folds(texts, np.zeros((len(texts), 1), np.int64), settings)
    if len(texts) < LEAST_TEXTS or not folds.any():
        raise InputError(f"distilling needs at least {LEAST_TEXTS} different texts, and works best with thousands")
    note(f"The teacher is scoring {len(texts):,} texts")
    ticks = [texts[at : at + _TEXTS_PER_TICK] for at in range(0, len(texts), _TEXTS_PER_TICK)]
    logits = list(map(np.concatenate, zip(*map(teacher.whole_logits, progress(ticks, "Scoring")), strict=True)))
    classes = [output.decision(softmax(own)) for output, own in zip(teacher.outputs, logits, strict=True)]
    examples = Examples(texts, teacher.tasks, np.transpose(classes))

    note(f"Training the {student} student")
    held = np.flatnonzero(folds == 0) if student == "compact" else np.arange(len(texts))
    ensemble, scores = (
        _network(examples, logits, held, settings)
        if student == "compact"
        else _linear(examples, logits, folds, settings)
    )
    outputs, agreement = [], []
    for at, output in enumerate(teacher.outputs):
        plain = Calibration.plain(scores.shape[1], examples.columns_of(at))
        calibration = plain.adjusted(scores[:, None], softmax(logits[at][held]), _CALIBRATION_SPREAD)
        outputs.append(replace(output, calibration=calibration, threshold=None))
        agreement.append(float(np.mean(outputs[-1].predict(scores[:, None]).classes == classes[at][held])))
    model = replace(teacher, ensemble=ensemble, outputs=outputs, training=settings.parameters(), marks_damage=True)
    # The teacher's model of sound keys comes along, and also serves any script that the student was not taught in.
    counts = np.bincount(main_scripts(texts), minlength=len(SCRIPTS))
    model.scripts = [script for script in teacher.scripts if counts[SCRIPTS.index(script)] >= LEAST_TEXTS]
    return Distilled(model, agreement, len(texts))


def _linear(examples: Examples, logits: list[NDArray], folds: NDArray, settings: Settings) -> tuple[Ensemble, NDArray]:
    """Ridge regression on the teacher's logits, and its cross-validated scores."""
    clipped = (np.maximum(own - own.max(1, keepdims=True), -_LARGEST_LOGIT) for own in logits)
    wanted = np.hstack([own - own.mean(1, keepdims=True) for own in clipped])
    scorer, scores = train_ngrams(examples, folds, settings, wanted)
    return Ensemble({"ngrams": scorer}), scores


def _network(examples: Examples, logits: list[NDArray], held: NDArray, settings: Settings) -> tuple[Ensemble, NDArray]:
    """One compact network, trained on the KL divergence from the teacher, and its scores on the held-out rows."""
    import torch

    from khichdi.fit.backbones import FromScratch, plan_for
    from khichdi.model.network_scorer import NetworkScorer
    from khichdi.neural.concealing import conceal
    from khichdi.neural.network import scores_of
    from khichdi.neural.packed import sent_to
    from khichdi.neural.saving import round_to_half
    from khichdi.neural.training.loop import seeded, train
    from khichdi_kernels import kl_divergence

    sentences = sentences_of(examples.texts, settings.text_rules)
    backbone = FromScratch(settings, sentences, verbose=True)
    sequences, wanted = backbone.embedder.read(examples.texts), list(map(softmax, logits))
    kept = np.setdiff1d(np.arange(len(sequences)), held)
    with seeded(settings.seed):
        (network,) = backbone.networks(examples.tasks, sequences)

    def batch_loss(rows: NDArray[np.int64]) -> torch.Tensor:
        outputs = network.head.split(network(network.pack([sequences[row] for row in kept[rows]])))
        losses = [
            kl_divergence(head.scores(own), sent_to(network.device, target[kept[rows]]))
            for (head, own), target in zip(outputs, wanted, strict=True)
        ]
        return torch.stack(losses).sum()

    plan = plan_for(len(kept), settings)
    plan = replace(plan, epochs=max(plan.epochs, _LEAST_EPOCHS))
    train(
        network.to(choose_device(settings.device)),
        batch_loss,
        rows=len(kept),
        plan=plan,
        seed=settings.seed,
        title="Training,",
    )
    round_to_half(network)
    scores = scores_of([network], [sequences[row] for row in held])
    conceal([network], storable_words(sentences))
    return Ensemble({"networks": NetworkScorer([[network]])}), scores
