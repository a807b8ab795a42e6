"""The trainers of the linear model."""

from khichdi.fit.data import TrainingData
from khichdi.fit.run import Run
from khichdi.fit.trainers.trainer import Trained, cross_validated
from khichdi.linear.training import train_ngrams
from khichdi.model.scorers.ngrams import NgramScorer
from khichdi.settings import Settings


def train_written(data: TrainingData, settings: Settings, run: Run) -> Trained:
    ngrams, scores = train_ngrams(data.examples, data.folds, settings, pool=run.pool)
    return Trained(NgramScorer(ngrams), cross_validated(data), scores)


def train_spoken(data: TrainingData, settings: Settings, run: Run) -> Trained:
    """On sound keys alone."""
    ngrams, scores = train_ngrams(data.examples, data.folds, settings, by_sound=True, pool=run.pool)
    return Trained(NgramScorer(ngrams), cross_validated(data), scores)
