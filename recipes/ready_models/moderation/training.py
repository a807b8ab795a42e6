"""From rows to a model whose cut-offs all lie at 0.5. The constants were chosen on dev rows."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve

from khichdi.data.public.parts import Part
from khichdi.data.tasks import YES, Task
from khichdi.data.trained_rows import TrainedRows
from khichdi.model.calibration import Calibration
from khichdi.model.decisions import Decision
from khichdi.model.ensemble import Ensemble
from khichdi.model.implication import Implication
from khichdi.model.model import Model
from khichdi.model.origin import Origin
from khichdi.model.readout import Readout
from khichdi.model.scorers.meaning import MeaningScorer, Perceptron, Reader
from khichdi.model.stages.by_passage import ByPassage
from khichdi.model.stages.calibrated import Calibrated
from khichdi.model.stages.stage import logits_of
from khichdi.settings import Settings
from recipes.ready_models.moderation import samples
from recipes.ready_models.moderation.head import OUTPUTS, Rows, train_perceptron, truths_of
from recipes.ready_models.moderation.vectors import LAYERS
from recipes.ready_models.rows.comments import ABUSIVE, HARMLESS, KINDS, TASK, Comment, texts_of
from recipes.ready_models.rows.labelled import OFTEN_RUDE
from recipes.ready_models.rows.written import written_comments

TASKS = [Task(TASK, [ABUSIVE, HARMLESS]), Task("kinds", list(KINDS), is_multi=True)]
FALSE_ALARMS = 0.008  # of everyday dev text
_HARMFUL = [0, *[YES] * len(KINDS)]  # each head's class
_WRITTEN_WEIGHT, _EVERYDAY_WEIGHT, _SWEARING_WEIGHT = 2.0, 2.0, 8.0  # a labelled row weighs 1
_RUDENESS = np.array([0.55, 0.3, 0.1, 0.1, 0.15])  # the n-grams' weight for each head, where the perceptron's is 1
_MOST_RUDENESS = 4.0
_CHANCE = 0.7
_DEV_ROWS = 60  # of each class of each set


class Line(NamedTuple):
    """From a head's raw score to its log-odds."""

    slope: float = 1.0
    bias: float = 0.0
    share: float = 0.5  # of the comments that have its class, in the traffic for which those are calibrated

    def cut_at(self, log_odds: float) -> "Line":
        """For the traffic in which these log-odds become a probability of 0.5."""
        return Line(self.slope, self.bias - log_odds, float(expit(-log_odds)))


def train(reader: Reader, data: Path | None, seed: int, *, learns_dev: bool) -> Model:
    """Kinds are calibrated on written dev sentences. With `learns_dev`, a second perceptron then learns those."""
    groups = _training_rows(data, ["train"])
    perceptron = _perceptron(reader, groups, seed)
    labelled = [
        comment
        for source in samples.LEARNED
        if source not in OFTEN_RUDE
        for comment in samples.labelled(source, "dev", data, _DEV_ROWS)
    ]
    everyday = [comment for comments in samples.everyday("dev", data).values() for comment in comments]
    kinds = _kind_lines(reader, perceptron, written_comments("dev"), everyday)
    if learns_dev:
        groups = _training_rows(data, ["train", "dev"])
        perceptron = _perceptron(reader, groups, seed)
    lines = [_abuse_line(reader, perceptron, labelled, everyday), *kinds]
    return _model(reader, perceptron, lines, [comment.text for rows in groups for comment in rows.comments])


def _training_rows(data: Path | None, written_parts: Sequence[Part]) -> list[Rows]:
    return [
        *(Rows(samples.labelled_training(source, data), 1.0, source in OFTEN_RUDE) for source in samples.LEARNED),
        *(Rows(written_comments(part), _WRITTEN_WEIGHT) for part in written_parts),
        Rows(list(samples.joined(written_comments("train"))), _WRITTEN_WEIGHT),
        Rows(samples.friendly_swearing(), _SWEARING_WEIGHT),
        Rows(samples.everyday_training(data), _EVERYDAY_WEIGHT),
    ]


def _perceptron(reader: Reader, groups: Sequence[Rows], seed: int) -> Perceptron:
    words = reader.words([comment.text for rows in groups for comment in rows.comments])
    return train_perceptron(groups, reader.encoder.vectors(words, LAYERS), seed)


def _abuse_line(reader: Reader, perceptron: Perceptron, labelled: list[Comment], everyday: list[Comment]) -> Line:
    """Not on written sentences, all of whose dev part the n-grams have learned."""
    comments = everyday + labelled
    scores = _raw_scores(reader, perceptron, comments)[:, 0]
    line = _balanced_line(scores, truths_of(comments)[:, 0])
    return line.cut_at(line.slope * float(np.quantile(scores[: len(everyday)], 1 - FALSE_ALARMS)) + line.bias)


def _kind_lines(reader: Reader, perceptron: Perceptron, written: list[Comment], everyday: list[Comment]) -> list[Line]:
    """Each is cut where its F1 is highest."""
    comments = everyday + written
    lines = []
    for scores, truths in zip(_raw_scores(reader, perceptron, comments).T[1:], truths_of(comments).T[1:], strict=True):
        line = _balanced_line(scores, truths)
        precision, recall, cut_offs = precision_recall_curve(truths, line.slope * scores + line.bias)
        f1 = 2 * precision * recall / (precision + recall + 1e-9)
        lines.append(line.cut_at(cut_offs[f1[:-1] >= f1.max() - 0.01].mean()))  # its very top is noise
    return lines


def _balanced_line(scores: NDArray, truths: NDArray) -> Line:
    fitted = LogisticRegression(C=100, class_weight="balanced").fit(scores[:, None], truths)
    return Line(fitted.coef_.item(), fitted.intercept_.item())


def _raw_scores(reader: Reader, perceptron: Perceptron, comments: Sequence[Comment]) -> NDArray[np.float32]:
    """(comments, heads)"""
    by_head = logits_of(_chain(reader, perceptron, [Line()] * OUTPUTS), texts_of(comments))
    return np.column_stack([logits[:, at] - logits[:, 1 - at] for logits, at in zip(by_head, _HARMFUL, strict=True)])


def _chain(reader: Reader, perceptron: Perceptron, lines: Sequence[Line]) -> ByPassage:
    columns = 2 * OUTPUTS
    to_classes = np.eye(columns, dtype=np.float32)[2 * np.arange(OUTPUTS) + _HARMFUL]  # (heads, classes of all heads)
    perceptron = replace(perceptron, output=perceptron.output @ to_classes)
    scorer = MeaningScorer(reader, LAYERS, perceptron, (_RUDENESS @ to_classes).astype(np.float32), _MOST_RUDENESS)
    readouts = []
    for head, line in enumerate(lines):
        plain = Calibration.plain(columns, slice(2 * head, 2 * head + 2))
        bias = np.float32(line.bias) * np.eye(2, dtype=np.float32)[_HARMFUL[head]]
        readouts.append(Readout(Calibration(np.float32(line.slope) * plain.weights, bias), Decision.likeliest(2)))
    return ByPassage(Calibrated(Ensemble([scorer]), readouts), _HARMFUL, chance=_CHANCE * lines[0].slope)


def _model(reader: Reader, perceptron: Perceptron, lines: Sequence[Line], learned: Sequence[str]) -> Model:
    heads = [head for task in TASKS for head in task.heads]
    shares = {
        head.name: [line.share if at == harmful else 1 - line.share for at in range(2)]
        for head, line, harmful in zip(heads, lines, _HARMFUL, strict=True)
    }
    origin = Origin(
        parameters=Settings(preset="fast").parameters(),
        is_keyed=True,
        scripts=reader.ngrams.origin.scripts,
        shares=shares,
        rows=TrainedRows.of(learned),
    )
    implication = Implication(causes=list(range(1, OUTPUTS)), head=0, label=_HARMFUL[0])
    return Model(TASKS, _chain(reader, perceptron, lines), origin, implication=implication)
