"""The trainers of networks: one for each fold in the default preset, or one alone from a backbone."""

from itertools import chain

import numpy as np

from khichdi.data.folds import assign_folds
from khichdi.fit.backbones import plan_for
from khichdi.fit.data import TrainingData
from khichdi.fit.networks import prepare, train_networks
from khichdi.fit.run import Run
from khichdi.fit.trainers.trainer import HeldOut, Trained, cross_validated
from khichdi.model.ensemble import Ensemble
from khichdi.model.scorers.networks import NetworkScorer
from khichdi.neural.concealing import conceal
from khichdi.neural.network import scores_of
from khichdi.neural.saving import round_to_half
from khichdi.neural.training.loop import seeded
from khichdi.settings import Settings


def train_by_folds(data: TrainingData, settings: Settings, run: Run) -> Trained:
    backbone, sequences, storable, checkpoints = prepare(data, settings, run)
    examples, count = data.examples, data.folds.max() + 1
    scores = np.empty((len(sequences), sum(len(head.labels) for head in examples.heads)), np.float32)
    by_fold = []
    for fold in range(count):
        kept, held = np.flatnonzero(data.folds != fold), np.flatnonzero(data.folds == fold)
        kept_sequences = [sequences[row] for row in kept]
        seed = int(np.random.default_rng([settings.seed, fold]).integers(2**32))
        with seeded(seed):
            networks = backbone.networks(examples.tasks, kept_sequences)
        train_networks(
            networks,
            examples.subset(kept),
            kept_sequences,
            settings,
            plan_for(len(kept), settings),
            seed=seed,
            title=run.title(f"Network {fold + 1} of {count},"),
            checkpoints=checkpoints,
        )
        round_to_half(*networks)
        scores[held] = scores_of(networks, [sequences[row] for row in held])
        by_fold.append(networks)
    conceal(chain.from_iterable(by_fold), storable)
    return Trained(NetworkScorer(by_fold), cross_validated(data), scores)


def train_backbone(data: TrainingData, settings: Settings, run: Run) -> Trained:
    """Five folds would cost too much, so the dev rows calibrate it."""
    assert data.dev
    backbone, sequences, storable, checkpoints = prepare(data, settings, run)
    with seeded(settings.seed):
        networks = backbone.networks(data.examples.tasks, sequences)
    history = train_networks(
        networks,
        data.examples,
        sequences,
        settings,
        plan_for(len(sequences), settings),
        title=run.title("Training,"),
        checkpoints=checkpoints,
        watched=data.dev,
    )
    round_to_half(*networks)
    conceal(networks, storable)
    scorer = NetworkScorer([networks])
    folds = assign_folds(data.dev.texts, data.dev.targets, settings, groups=data.dev.groups)
    scores = Ensemble([scorer]).scores(data.dev.texts)[:, 0]
    return Trained(scorer, HeldOut(data.dev, data.dev_name, folds), scores, history)
