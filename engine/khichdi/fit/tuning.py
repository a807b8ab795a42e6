"""An Optuna search within a time budget: first the linear model's settings, then the networks'."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from statistics import mean
from time import monotonic
from typing import Any

from khichdi.data.folds import FOLDS
from khichdi.errors import InputError
from khichdi.fit.classifier import Fitted, fit_classifier
from khichdi.fit.data import TrainingData
from khichdi.fit.run import Run
from khichdi.runtime.console import note
from khichdi.settings import HEAD_SIZE, LIMITS, LINEAR_SETTINGS, NETWORK_SETTINGS, Settings
from khichdi.storage.progress import Progress, read_progress

_LINEAR_SHARE = 0.25  # of the time, where networks follow
_RANGES = LIMITS | {"epochs": (2, 8), "rate": (2e-4, 1e-2), "embedding_rate": (1e-3, 3e-2)}
_LOG_SCALED = ("word_weight", "cost", "smoothing", "rate", "embedding_rate")
_Values = dict[str, Any]


def import_optuna() -> Any:
    try:
        import optuna
    except ImportError:
        raise InputError("the search needs Optuna: install khichdi with its `tune` extra") from None
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    return optuna


class Search:
    """Every finished trial is written to `path`, from which a later search goes on."""

    def __init__(self, data: TrainingData, settings: Settings, path: Path, warn: Callable[[str], None]) -> None:
        self._optuna = import_optuna()
        self._data = data
        self._settings = settings
        self._run = Run(warn=warn)
        self._progress = Progress(path, _fingerprint(data.checked(settings), settings), settings.summary())
        changes = self._progress.changes()
        if changes:
            raise InputError(f"{path} is from another search ({changes}): give another --out, or delete it")
        self.trials: dict[str, list[_Values]] = self._progress.load("trials") or {}
        if self.trials:
            note(f"Going on from {sum(map(len, self.trials.values()))} earlier trials")
        earlier = read_progress(path).get("options", {}).get("preset", settings.preset)
        if earlier != settings.preset:
            note(f"The preset was {earlier} and is now {settings.preset}. Both use the linear model's trials")

    def run(self, deadline: float, on_better: Callable[[Fitted], None]) -> Fitted:
        """The best model. `deadline` is on the monotonic clock; each stage runs one trial even past it."""
        settings = self._settings
        defaults = {name: getattr(settings, name) for name in LINEAR_SETTINGS}
        if settings.preset == "fast":
            return self._stage("linear", settings, defaults=defaults, deadline=deadline, on_better=on_better)
        from khichdi.fit.backbones import plan_for

        early = monotonic() + _LINEAR_SHARE * (deadline - monotonic())
        fast = replace(settings, preset="fast", device="cpu")
        linear = self._stage("linear", fast, defaults=defaults, deadline=early, on_better=lambda _: None)
        plan = plan_for(len(linear.data.examples.texts) * (FOLDS - 1) // FOLDS, settings)
        defaults = {name: getattr(plan, name, getattr(settings, name)) for name in NETWORK_SETTINGS}
        fixed = linear.model.origin.parameters["settings"]
        return self._stage("networks", settings, fixed=fixed, defaults=defaults, deadline=deadline, on_better=on_better)

    def _stage(
        self,
        stage: str,
        settings: Settings,
        *,
        fixed: _Values | None = None,
        defaults: _Values,
        deadline: float,
        on_better: Callable[[Fitted], None],
    ) -> Fitted:
        """Search the settings that `defaults` names."""
        trials = self.trials.setdefault(stage, [])
        data = replace(self._data, unlabelled=()) if settings.preset != self._settings.preset else self._data
        # No model is kept with a trial, so a resumed stage starts by training its best again.
        values = max(trials, key=lambda trial: trial["score"])["settings"] if trials else defaults
        best_score = -1.0
        seconds_per_work = 0.0
        while True:
            start = monotonic()
            fitted = fit_classifier(data, replace(settings, overrides=(fixed or {}) | values), self._run)
            score = mean(card.confusion.score(settings.metric) for card in fitted.scorecards)
            trials[:] = [trial for trial in trials if trial["settings"] != values]
            trials.append({"settings": values, "score": score})
            self._progress.save(trials=self.trials)
            if score > best_score:  # after its trial is kept, by which a saved model is known to be of this search
                best, best_score = fitted, score
                on_better(fitted)
            shown = ", ".join(f"{name} {value:.3g}" for name, value in values.items())
            note(f"{stage} trial {len(trials)}: {score:.4f} (best {best_score:.4f}) with {shown}")
            seconds_per_work = max((monotonic() - start) / _work(values), seconds_per_work / 2)
            proposals = self._proposals(trials, defaults)
            affordable = (
                proposal for proposal in proposals if monotonic() + seconds_per_work * _work(proposal) < deadline
            )
            values = next(affordable, {})
            if not values:
                return best

    def _proposals(self, trials: list[_Values], defaults: _Values) -> Iterator[_Values]:
        optuna = self._optuna
        space = {}
        for name, default in defaults.items():
            least, most = _RANGES[name]
            most = max(most, default)  # few rows have more epochs by default
            if isinstance(least, int):
                space[name] = optuna.distributions.IntDistribution(least, most, step=HEAD_SIZE if name == "dim" else 1)
            else:
                space[name] = optuna.distributions.FloatDistribution(least, most, log=name in _LOG_SCALED)
        sampler = optuna.samplers.TPESampler(seed=(self._settings.seed + len(trials)) % 2**32, n_startup_trials=5)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.add_trials(
            optuna.trial.create_trial(params=trial["settings"], distributions=space, value=trial["score"])
            for trial in trials
        )
        return (study.ask(space).params for _ in range(10))


def _fingerprint(data: TrainingData, settings: Settings) -> str:
    """A saved search is known by this, so it must stay as it is."""
    digest = hashlib.sha256()
    for rows in filter(None, (data.examples, data.dev)):
        digest.update(json.dumps([rows.texts, rows.targets.tolist()]).encode())
        if rows.weights is not None:
            digest.update(rows.weights.tobytes())
        if rows.groups:
            digest.update(json.dumps(rows.groups).encode())
    digest.update(json.dumps([data.unlabelled, settings.metric, settings.seed]).encode())
    return digest.hexdigest()


def _work(values: _Values) -> float:
    """In rough proportion to a trial's time."""
    return values["epochs"] * (values["dim"] + 32) if "dim" in values else values["longest_gram"] + 3
