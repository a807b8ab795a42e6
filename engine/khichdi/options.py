"""The choices that commands and estimators share. This imports nothing heavy, so that help is quick."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

from khichdi.errors import InputError

Preset = Literal["default", "fast"]
Student = Literal["fast", "compact"]
Metric = Literal["macro-f1", "weighted-f1", "accuracy"]
DeviceName = Literal["auto", "cpu", "cuda"]
Format = Literal["csv", "tsv", "xlsx", "json", "jsonl", "parquet", "fasttext", "lines"]
Quotes = Literal["standard", "literal"]
FromScratch = Literal["compact", "attention", "lstm", "bilstm", "characters"]
Sharing = Literal["single", "hard", "soft", "soft-trace"]
Loss = Literal["ce", "weighted-ce", "hinge", "focal", "kl"]
Precision = Literal["auto", "float32"]
TagMode = Literal["interleaved", "adjacent", "embedding"]
TaskWeights = Sequence[float] | Mapping[str, float] | str | None

PENALTY, FOCAL_GAMMA, LABEL_SMOOTHING = 0.01, 2.0, 0.1
REVIEW_SHARE = 0.05


def check_choice(name: str, value: object, choices: Any) -> None:
    if value not in get_args(choices):
        raise InputError(f"{name} must be one of {', '.join(get_args(choices))}, not {value!r}")
