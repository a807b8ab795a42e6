"""From trained scorers to the stages of a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from khichdi.data.examples import Examples
from khichdi.fit.readouts import ReadoutFit
from khichdi.fit.trainers import Lineup
from khichdi.fit.trainers.trainer import HeldOut, Trained
from khichdi.model.cascade import Cascade
from khichdi.model.ensemble import CascadedEnsemble, Ensemble
from khichdi.model.stages.by_script import ByScript
from khichdi.model.stages.calibrated import Calibrated
from khichdi.model.stages.stage import Stage
from khichdi.settings import Settings
from khichdi.text.scripts import NO_SCRIPT, SCRIPTS, is_outside, main_scripts

_USUAL_SHARE = 1 / 8
_CLEAR_GAIN, _CLEAR_GAIN_A_ROW = 1.0, 0.1  # in log-likelihood


@dataclass(frozen=True)
class CalibratedFit:
    ensemble: Ensemble
    heads: Sequence[ReadoutFit]
    held_out: HeldOut

    @classmethod
    def of(cls, trained: Sequence[Trained], training: Examples, settings: Settings) -> Self:
        ensemble, scores = _ensemble(trained, training, settings)
        are_logits = len(trained) == 1 and ensemble.quickest.gives_logits
        heads = [
            ReadoutFit(training, head, trained[0].held_out, scores, settings, are_logits=are_logits)
            for head in range(len(training.heads))
        ]
        return cls(ensemble, heads, trained[0].held_out)

    def stage(self, dev: Examples | None = None) -> Calibrated:
        """With its calibration moved toward any dev rows."""
        if dev is None:
            return Calibrated(self.ensemble, [head.readout for head in self.heads])
        scores = self.ensemble.scores(dev.texts)
        return Calibrated(self.ensemble, [head.adjusted(dev, scores) for head in self.heads])

    def log_likelihoods(self) -> NDArray:
        """Of each held-out row's labels."""
        return np.sum([head.log_likelihoods() for head in self.heads], axis=0)


@dataclass(frozen=True)
class ChainFit:
    """A calibrated ensemble, inside the choice by script if there is a model of sounds."""

    written: CalibratedFit
    spoken: CalibratedFit | None = None
    scripts: Sequence[str] = ()

    @classmethod
    def of(cls, lineup: Lineup, training: Examples, settings: Settings) -> Self:
        written = CalibratedFit.of(lineup.written, training, settings)
        if not lineup.spoken:
            return cls(written)
        spoken = CalibratedFit.of(lineup.spoken, training, settings)
        gains = written.log_likelihoods() - spoken.log_likelihoods()
        return cls(written, spoken, _learned_scripts(training.texts, gains))

    def stage(self, dev: Examples | None = None) -> Stage:
        """Each ensemble's calibration is moved toward the dev rows that it scores."""
        if not self.spoken:
            return self.written.stage(dev)
        if dev is None:
            return ByScript(self.written.stage(), self.spoken.stage(), self.scripts)
        is_foreign = is_outside(dev.texts, self.scripts)
        written = self.written.stage(dev.subset(np.flatnonzero(~is_foreign)))
        spoken = self.spoken.stage(dev.subset(np.flatnonzero(is_foreign)))
        return ByScript(written, spoken, self.scripts)


def _ensemble(trained: Sequence[Trained], training: Examples, settings: Settings) -> tuple[Ensemble, NDArray]:
    """And its held-out scores, (rows, scorers, classes of all heads)."""
    scorers = [part.scorer for part in trained]
    # With several labels a row the networks gain the most, and a cascade would give up much of that.
    if len(trained) != 2 or any(task.is_multi for task in training.tasks):
        return Ensemble(scorers), np.stack([part.scores for part in trained], axis=1)
    quick, slow = trained
    quick_alone = CalibratedFit.of([quick], training, settings).stage()
    cascade = Cascade.fit(quick_alone.readouts, quick.scores, slow.scores)
    scores = [quick.scores, cascade.for_calibration(quick.scores, slow.scores)]
    return CascadedEnsemble(scorers, cascade), np.stack(scores, axis=1)


def _learned_scripts(texts: Sequence[str], gains: NDArray) -> list[str]:
    """The usual ones, and the rare ones whose held-out rows are clearly scored better as written than by sound.

    That happens where a script is itself the cue, as for the class "not Tamil".
    """
    scripts = main_scripts(texts)
    rows = np.bincount(scripts, minlength=NO_SCRIPT + 1)[:NO_SCRIPT]
    gain = np.bincount(scripts, weights=gains, minlength=NO_SCRIPT + 1)[:NO_SCRIPT]
    is_usual = rows > _USUAL_SHARE * rows.sum()
    return list(compress(SCRIPTS, is_usual | (gain > _CLEAR_GAIN + _CLEAR_GAIN_A_ROW * rows)))
