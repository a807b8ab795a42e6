"""An Optuna search within a time budget: first the linear model's settings, then the networks'."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import mean
from time import monotonic
from typing import Any

from khichdi.console import note
from khichdi.data.files import write_text
from khichdi.errors import InputError
from khichdi.estimators.fitting import Trained, TrainedMember, Trainer
from khichdi.estimators.settings import RANGES, NetworkSettings
from khichdi.ngrams.training import NgramSettings
from khichdi.options import Preset

_LINEAR_SHARE = 0.25  # of the time, where networks follow
_Values = dict[str, Any]


def import_optuna() -> Any:
    try:
        import optuna
    except ImportError:
        raise InputError("the search needs Optuna: install khichdi with its `tune` extra") from None
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    return optuna


@dataclass
class Search:
    """Every finished trial is written to `record`, from which a later search goes on."""

    trainer: Trainer
    record: Path
    trials: dict[str, list[_Values]] = field(init=False)

    def __post_init__(self) -> None:
        import_optuna()
        trainer, digest = self.trainer, hashlib.sha256()
        for rows in filter(None, (trainer.examples, trainer.dev)):
            digest.update(json.dumps([rows.texts, rows.targets.tolist()]).encode())
        digest.update(json.dumps([trainer.unlabelled, trainer.metric, trainer.seed]).encode())
        self._fingerprint = digest.hexdigest()
        self.trials = self._earlier_trials()

    def run(self, preset: Preset, deadline: float, on_better: Callable[[Trained], None]) -> Trained:
        """The best blend. `deadline` is on the monotonic clock; each stage runs one trial even past it."""
        trainer = self.trainer

        def linear(values: _Values) -> tuple[TrainedMember, Trained]:
            member = trainer.ngrams(NgramSettings(**values))
            return member, trainer.blend([member], values)

        if preset == "fast":
            return self._stage("linear", asdict(NgramSettings()), linear, deadline, on_better)[1]
        early = monotonic() + _LINEAR_SHARE * (deadline - monotonic())
        best_linear, alone = self._stage("linear", asdict(NgramSettings()), linear, early, lambda _: None)

        def blended(values: _Values) -> tuple[TrainedMember, Trained]:
            member = trainer.networks(NetworkSettings(**values))
            return member, trainer.blend([best_linear, member], alone.blend.training["settings"] | values)

        return self._stage("networks", asdict(NetworkSettings()), blended, deadline, on_better)[1]

    def _stage(
        self,
        stage: str,
        defaults: _Values,
        attempt: Callable[[_Values], tuple[TrainedMember, Trained]],
        deadline: float,
        on_better: Callable[[Trained], None],
    ) -> tuple[TrainedMember, Trained]:
        trials = self.trials.setdefault(stage, [])
        # No model is kept with a trial, so a resumed stage starts by training its best again.
        values = max(trials, key=lambda trial: trial["score"])["settings"] if trials else defaults
        best_score, seconds_per_work = -1.0, 0.0
        while True:
            start = monotonic()
            result = attempt(values)
            score = mean(card.confusion.score(self.trainer.metric) for card in result[1].scorecards)
            if score > best_score:
                best, best_score = result, score
                on_better(result[1])
            trials[:] = [*(each for each in trials if each["settings"] != values), {"settings": values, "score": score}]
            write_text(self.record, json.dumps({"version": 1, "fingerprint": self._fingerprint, "trials": self.trials}))
            shown = ", ".join(f"{name} {value:.3g}" for name, value in values.items())
            note(f"{stage} trial {len(trials)}: {score:.4f} (best {best_score:.4f}) with {shown}")
            seconds_per_work = max((monotonic() - start) / _work(values), seconds_per_work / 2)
            affordable = (
                each for each in self._proposals(trials) if monotonic() + seconds_per_work * _work(each) < deadline
            )
            if not (values := next(affordable, {})):
                return best

    def _proposals(self, trials: list[_Values]) -> Iterator[_Values]:
        import optuna
        from optuna.distributions import FloatDistribution, IntDistribution

        space: dict[str, Any] = {
            name: IntDistribution(int(least), int(most), step=step) if step else FloatDistribution(least, most, is_log)
            for name, (least, most, is_log, step) in RANGES.items()
            if name in trials[0]["settings"]
        }
        sampler = optuna.samplers.TPESampler(seed=(self.trainer.seed + len(trials)) % 2**32, n_startup_trials=5)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.add_trials(
            optuna.trial.create_trial(params=each["settings"], distributions=space, value=each["score"])
            for each in trials
        )
        return (study.ask(space).params for _ in range(10))

    def _earlier_trials(self) -> dict[str, list[_Values]]:
        if not self.record.exists():
            return {}
        try:
            earlier = json.loads(self.record.read_bytes())
            fingerprint, trials = earlier["fingerprint"], earlier["trials"]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{self.record} is damaged: delete it to start a new search") from None
        if fingerprint != self._fingerprint:
            raise InputError(
                f"{self.record} is a search on other rows, metric or seed: give another --out, or delete it"
            )
        note(f"Going on from {sum(map(len, trials.values()))} earlier trials")
        return trials


def _work(values: _Values) -> float:
    """In rough proportion to a trial's time."""
    return values["epochs"] * (values["dim"] + 32) if "dim" in values else values["longest_gram"] + 3
