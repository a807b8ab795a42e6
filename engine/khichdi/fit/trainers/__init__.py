"""One trainer for each scorer, and which of them a user's settings ask for."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pkgutil import resolve_name
from typing import NamedTuple

from khichdi.fit.data import TrainingData
from khichdi.fit.run import Run
from khichdi.fit.trainers.trainer import Trained, Trainer
from khichdi.runtime.threads import most_threads
from khichdi.settings import Settings
from khichdi.text import switches_of

# Each is imported on first use, so that the fast preset does without torch and without the code for transfer.
_NGRAMS = "ngrams:train_written"
_SOUNDS = "ngrams:train_spoken"
_NETWORK_A_FOLD = "networks:train_by_folds"
_BACKBONE = "networks:train_backbone"
_TRANSFER = "transfer:train_transfer"
_MOST_SIDE_BY_SIDE = 2
_MOST_THREADS = 8  # each holds its own copy of a linear model's weights


class Lineup(NamedTuple):
    """The quickest of each first."""

    written: list[Trained]
    spoken: list[Trained]  # of sound keys alone, for the scripts that training lacks


def train_scorers(data: TrainingData, settings: Settings, run: Run) -> Lineup:
    if settings.backbone:
        return Lineup([_trainer(_BACKBONE)(data, settings, run)], [])
    data = data.with_folds(settings)
    if settings.self_train:
        return Lineup([_trainer(_TRANSFER)(data, settings, run)], [])
    return _train_preset(data, settings, run)


def _train_preset(data: TrainingData, settings: Settings, run: Run) -> Lineup:
    """The networks' word vectors train on one thread, and leave the rest to the linear models."""
    linear = [_NGRAMS, _SOUNDS] if switches_of(settings.text_rules).has_sound_keys else [_NGRAMS]
    side_by_side = min(_MOST_SIDE_BY_SIDE, most_threads())
    run.say(f"Training the linear model on {len(data.examples.texts):,} rows")
    with ThreadPoolExecutor(min(most_threads(), _MOST_THREADS)) as pool, ThreadPoolExecutor(side_by_side) as trainers:
        shared_run = replace(run, pool=pool)
        written, *spoken = (trainers.submit(_trainer(name), data, settings, shared_run) for name in linear)
        networks = [_trainer(_NETWORK_A_FOLD)(data, settings, run)] if settings.has_networks else []
    return Lineup([written.result(), *networks], [future.result() for future in spoken])


def _trainer(name: str) -> Trainer:
    return resolve_name(f"{__name__}.{name}")
