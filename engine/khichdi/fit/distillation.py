"""Training a small student model to give a large teacher's probabilities, from texts that need no labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from khichdi.data.examples import Examples
from khichdi.data.folds import assign_folds
from khichdi.errors import InputError
from khichdi.linear.training import train_ngrams
from khichdi.model.calibration import Calibration, softmax
from khichdi.model.ensemble import Ensemble
from khichdi.model.model import Model
from khichdi.model.readout import Readout
from khichdi.model.scorer import Scorer
from khichdi.model.scorers.ngrams import NgramScorer
from khichdi.model.stages.by_script import ByScript
from khichdi.model.stages.calibrated import Calibrated
from khichdi.model.stages.chain import find, innermost, without
from khichdi.model.stages.stage import Stage, logits_of
from khichdi.model.stages.windowed import Windowed
from khichdi.model.stages.word_rules import WordRules
from khichdi.runtime.console import note, progress
from khichdi.runtime.devices import choose_device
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
    metric, anywhere = teacher.origin.parameters.get("metric", "accuracy"), teacher.origin.parameters.get("anywhere")
    settings = Settings(**_STUDENTS[student], metric=metric, anywhere=anywhere, seed=seed, device=device)
    texts = list(dict.fromkeys(texts))
    folds = assign_folds(texts, np.zeros((len(texts), 1), np.int64), settings)
    if len(texts) < LEAST_TEXTS or not folds.any():
        raise InputError(f"distilling needs at least {LEAST_TEXTS} different texts, and works best with thousands")
    note(f"The teacher is scoring {len(texts):,} texts")
    logits = _whole_logits(teacher, texts)
    decisions = [readout.decision for readout in innermost(teacher.chain).readouts]
    classes = [decision(softmax(head_logits)) for decision, head_logits in zip(decisions, logits, strict=True)]
    examples = Examples(texts, teacher.tasks, np.transpose(classes))

    note(f"Training the {student} student")
    if student == "compact":
        held = np.flatnonzero(folds == 0)
        scorer, scores = _network(examples, logits, held, settings)
    else:
        held = np.arange(len(texts))
        scorer, scores = _linear(examples, logits, folds, settings)
    scores = scores[:, None]  # as an ensemble of one gives them
    readouts, agreement = [], []
    for head, decision in enumerate(decisions):
        plain = Calibration.plain(scores.shape[2], examples.columns_of(head))
        readout = Readout(plain.adjusted(scores, softmax(logits[head][held]), _CALIBRATION_SPREAD), decision)
        readouts.append(readout)
        agreement.append(float(np.mean(readout.classes(scores) == classes[head][held])))
    model = _in_teachers_place(teacher, Calibrated(Ensemble([scorer]), readouts), texts, settings)
    return Distilled(model, agreement, len(texts))


def _whole_logits(teacher: Model, texts: Sequence[str]) -> list[NDArray[np.float32]]:
    """For each head, (texts, classes)."""
    stage = without(without(teacher.chain, WordRules), Windowed)
    ticks = [texts[start : start + _TEXTS_PER_TICK] for start in range(0, len(texts), _TEXTS_PER_TICK)]
    by_tick = [logits_of(stage, tick) for tick in progress(ticks, "Scoring")]
    return [np.concatenate(parts) for parts in zip(*by_tick, strict=True)]


def _in_teachers_place(teacher: Model, student: Calibrated, texts: Sequence[str], settings: Settings) -> Model:
    """The teacher's model of sounds comes along, and also serves any script that the student was not taught in."""
    counts = np.bincount(main_scripts(texts), minlength=len(SCRIPTS))
    scripts = [script for script in teacher.origin.scripts if counts[SCRIPTS.index(script)] >= LEAST_TEXTS]
    chain: Stage = student
    by_script = find(teacher.chain, ByScript)
    if by_script:
        chain = replace(by_script, inner=chain, scripts=scripts)
    windowed = find(teacher.chain, Windowed)
    if windowed:
        chain = replace(windowed, inner=chain, text_rules=settings.text_rules)
    origin = replace(teacher.origin, parameters=settings.parameters(), scripts=scripts, marks_damage=True)
    return Model(teacher.tasks, chain, origin, implication=teacher.implication).with_rules(teacher.rules)


def _linear(examples: Examples, logits: list[NDArray], folds: NDArray, settings: Settings) -> tuple[Scorer, NDArray]:
    """Ridge regression on the teacher's logits, and its cross-validated scores."""
    clipped = (np.maximum(head - head.max(1, keepdims=True), -_LARGEST_LOGIT) for head in logits)
    wanted = np.hstack([head - head.mean(1, keepdims=True) for head in clipped])
    ngrams, scores = train_ngrams(examples, folds, settings, wanted)
    return NgramScorer(ngrams), scores


def _network(examples: Examples, logits: list[NDArray], held: NDArray, settings: Settings) -> tuple[Scorer, NDArray]:
    """One compact network, trained on the KL divergence from the teacher, and its scores on the held-out rows."""
    import torch

    from khichdi.fit.backbones import ScratchBackbone, plan_for
    from khichdi.model.scorers.networks import NetworkScorer
    from khichdi.neural.concealing import conceal
    from khichdi.neural.network import scores_of
    from khichdi.neural.packed import sent_to
    from khichdi.neural.saving import round_to_half
    from khichdi.neural.training.loop import seeded, train
    from khichdi_kernels import kl_divergence

    sentences = sentences_of(examples.texts, settings.text_rules)
    backbone = ScratchBackbone(settings, sentences, verbose=True)
    sequences, wanted = backbone.embedder.read(examples.texts), list(map(softmax, logits))
    kept = np.setdiff1d(np.arange(len(sequences)), held)
    with seeded(settings.seed):
        (network,) = backbone.networks(examples.tasks, sequences)

    def batch_loss(rows: NDArray[np.int64]) -> torch.Tensor:
        outputs = network.head.split(network(network.pack([sequences[row] for row in kept[rows]])))
        losses = [
            kl_divergence(head.scores(output), sent_to(network.device, target[kept[rows]]))
            for (head, output), target in zip(outputs, wanted, strict=True)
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
    return NetworkScorer([[network]]), scores
