"""Training: the linear model of the `fast` preset, calibrated so that 0.5 is the cut-off. Chosen on dev rows."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from khichdi.data.arrays import examples_of
from khichdi.data.public.parts import Part
from khichdi.data.trained_rows import TrainedRows
from khichdi.linear.training import train_ngrams
from khichdi.model.calibration import Calibration
from khichdi.model.decisions import Decision
from khichdi.model.model import Model
from khichdi.model.origin import Origin
from khichdi.model.readout import Readout
from khichdi.model.scorers.ngrams import NgramScorer
from khichdi.model.stages.calibrated import Calibrated
from khichdi.model.stages.stage import logits_of
from khichdi.model.stages.windowed import Windowed
from khichdi.settings import Settings
from recipes.ready_models.abuse.neutral_emoji import without_neutral_emoji
from recipes.ready_models.abuse.training_rows import training_rows
from recipes.ready_models.rows.comments import ABUSIVE, HARMLESS, TASK, Comment, by_language_and_script, texts_of
from recipes.ready_models.rows.everyday import everyday_by_language
from recipes.ready_models.rows.labelled import OFTEN_RUDE, OPEN, comments_of

FALSE_ALARMS = 0.007  # of everyday dev text, as a mean over languages and scripts. New text then stays under 1%
_SCRIPTS = (
    "Latin",
    "Arabic",
    "Devanagari",
    "Bengali",
    "Gurmukhi",
    "Gujarati",
    "Tamil",
    "Telugu",
    "Kannada",
    "Malayalam",
)
_MOST_FEATURES = 620_000  # of 14 bytes each
_COST = 0.15
_EVERYDAY_SHARE = 0.9  # of the harmless traffic that the probabilities are for; the rest is the sets' harmless rows
_CALIBRATION_ROUNDS = 2
# In a long text the whole's score drifts upward, and some harmless windows look guilty by chance.
# With these, about 10% of 500-word joins of MACD's harmless dev comments are flagged. Many of those hold an insult.
_LONG_TEXTS: dict[str, Any] = {"usual_windows": 12, "whole_loss": 6.0, "windows_gain": -0.7, "chances_a_suspect": 100.0}


def train(data: Path | None, seed: int, written_parts: Sequence[Part]) -> Model:
    return calibrated(uncalibrated(data, seed, written_parts), data)


def uncalibrated(data: Path | None, seed: int, written_parts: Sequence[Part]) -> Model:
    """It meets the script of every language that it serves, so it needs no second model, of sound keys alone."""
    rows, originals = training_rows(data, seed, written_parts)
    labels = {TASK: [ABUSIVE if row.is_abusive else HARMLESS for row in rows]}
    examples = examples_of([row.text for row in rows], labels, sample_weight=[row.weight for row in rows])
    settings = Settings(preset="fast", seed=seed, anywhere={TASK: [ABUSIVE]})
    tuned = replace(settings, bayes_share=0.5, cost=_COST, most_features=_MOST_FEATURES)
    ngrams, _ = train_ngrams(examples, np.arange(len(rows)) % 2, tuned)
    origin = Origin(parameters=settings.parameters(), scripts=_SCRIPTS, rows=TrainedRows.of(originals))
    return replace(Model.uncalibrated(NgramScorer(without_neutral_emoji(ngrams)), examples.tasks[0]), origin=origin)


def calibrated(model: Model, data: Path | None) -> Model:
    """First for traffic of which half is abusive. Then for the base rate at which 0.5 gives the wanted false alarms."""
    everyday = list(everyday_by_language("dev", data).values())
    labelled = [comment for source in OPEN if source not in OFTEN_RUDE for comment in comments_of(source, "dev", data)]
    abusive = list(by_language_and_script(comment for comment in labelled if comment.is_abusive).values())
    harmless = list(by_language_and_script(comment for comment in labelled if not comment.is_abusive).values())
    comments = [comment for groups in (everyday, harmless, abusive) for group in groups for comment in group]
    everyday_weights = _equal_groups(everyday)
    weights = np.concatenate(
        [_EVERYDAY_SHARE * everyday_weights, (1 - _EVERYDAY_SHARE) * _equal_groups(harmless), _equal_groups(abusive)]
    )
    truth = [comment.is_abusive for comment in comments]

    scale, bias = 4.0, 0.0
    for _ in range(_CALIBRATION_ROUNDS):  # the windows' pooling is not linear in the scale
        odds = _log_odds(_chain(model, scale, bias), comments)
        line = LogisticRegression(C=np.inf).fit(odds[:, None], truth, sample_weight=weights)
        scale, bias = scale * line.coef_.item(), bias * line.coef_.item() + line.intercept_.item()

    odds = _log_odds(_chain(model, scale, bias), comments[: len(everyday_weights)])
    cut_off = np.quantile(odds, 1 - FALSE_ALARMS, weights=everyday_weights, method="inverted_cdf")
    base_rate = float(expit(-cut_off))
    origin = replace(model.origin, shares={TASK: [base_rate, 1 - base_rate]})
    return Model(model.tasks, _chain(model, scale, bias - float(cut_off)), origin)


def _equal_groups(groups: Sequence[Sequence[Comment]]) -> NDArray[np.float64]:
    """The rows' weights, which sum to 1."""
    return np.concatenate([np.full(len(group), 1 / len(group) / len(groups)) for group in groups])


def _chain(model: Model, scale: float, bias: float) -> Windowed:
    """The log-odds of abuse are `scale` times its score, plus `bias`."""
    calibration = Calibration(np.array([[scale, 0], [0, 0]], np.float32), np.array([bias, 0], np.float32))
    inner = Calibrated(model.ensemble, [Readout(calibration, Decision.likeliest(2))])
    return Windowed(inner, [[0]], model.ensemble.text_rules, **_LONG_TEXTS)


def _log_odds(chain: Windowed, comments: Sequence[Comment]) -> NDArray[np.float32]:
    (logits,) = logits_of(chain, texts_of(comments))
    return logits[:, 0] - logits[:, 1]
