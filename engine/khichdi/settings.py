"""The choices that a user makes: how to train, and how to read a table. Light, so that `--help` is quick."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Literal, get_args

from khichdi.errors import InputError
from khichdi.text import LATEST_RULES

Preset = Literal["default", "fast"]
Student = Literal["fast", "compact"]
Metric = Literal["macro-f1", "weighted-f1", "accuracy"]
DeviceName = Literal["auto", "cpu", "cuda"]
Format = Literal["csv", "tsv", "xlsx", "json", "jsonl", "parquet", "fasttext", "lines"]
OutFormat = Literal["csv", "tsv", "jsonl", "json"]
TableStyle = Literal["text", "markdown", "latex"]
Quotes = Literal["standard", "literal"]
FromScratch = Literal["compact", "attention", "lstm", "bilstm", "characters"]
Sharing = Literal["single", "hard", "soft", "soft-trace"]
Loss = Literal["ce", "weighted-ce", "hinge", "focal", "kl"]
Precision = Literal["auto", "float32"]
TagMode = Literal["interleaved", "adjacent", "embedding"]
TaskWeights = Sequence[float] | Mapping[str, float] | str | None

REVIEW_SHARE = 0.05
HEAD_SIZE = 32  # of a compact network's attention heads

# Whole-number limits mark a whole-number setting.
LIMITS = {
    "longest_gram": (3, 7),
    "word_weight": (0.25, 4.0),
    "cost": (0.01, 10.0),
    "bayes_share": (0.0, 1.0),
    "smoothing": (0.1, 10.0),
    "dim": (32, 192),
    "epochs": (1, 1000),
    "rate": (1e-8, 1.0),
    "embedding_rate": (1e-8, 1.0),
    "dropout": (0.0, 0.7),
    "batch_size": (1, 4096),
    "penalty": (0.0, 1000.0),
    "focal_gamma": (0.0, 10.0),
    "label_smoothing": (0.0, 0.9),
}
# What `tune` searches, and `overrides` may name.
LINEAR_SETTINGS = ("longest_gram", "word_weight", "cost", "bayes_share", "smoothing")
NETWORK_SETTINGS = ("dim", "epochs", "rate", "embedding_rate", "dropout")
# What has a flag and a `Classifier` parameter of its own.
NETWORK_OPTIONS = (
    *("backbone", "sharing", "loss", "task_weights", "tags", "precision"),
    *("epochs", "batch_size", "rate", "penalty", "focal_gamma", "label_smoothing"),
)
RARE_OPTIONS = ("anywhere", "shuffle_identities")  # saved only where they were given


@dataclass(kw_only=True)
class Settings:
    """`Classifier` describes the fields. One set of defaults serves all data."""

    preset: Preset = "default"
    metric: Metric = "macro-f1"
    seed: int = 0
    device: DeviceName = "auto"
    self_train: bool = False
    anywhere: Any = None
    shuffle_identities: bool = False
    text_rules: int = LATEST_RULES

    longest_gram: int = 5
    word_weight: float = 1.5  # of a word or a word pair, relative to one character n-gram
    cost: float = 0.2  # the SVM's C
    bayes_share: float = 0.9  # 0 is a plain SVM
    smoothing: float = 1.0
    most_features: int = 2_000_000  # the most frequent are kept

    backbone: str | None = None
    sharing: Sharing = "hard"
    loss: Loss = "ce"
    task_weights: TaskWeights = None
    tags: TagMode | None = None
    precision: Precision = "auto"
    epochs: int | None = None  # None, here and below, leaves it to the backbone
    batch_size: int | None = None
    rate: float | None = None
    embedding_rate: float | None = None
    dim: int = 64
    dropout: float = 0.4
    penalty: float = 0.01
    focal_gamma: float = 2.0
    label_smoothing: float = 0.1

    overrides: dict[str, Any] = field(default_factory=dict)  # values by name, for the fields left at their defaults

    def __post_init__(self) -> None:
        check_choices(self, preset=Preset, metric=Metric, device=DeviceName, sharing=Sharing, loss=Loss)
        check_choices(self, precision=Precision, **({"tags": TagMode} if self.tags is not None else {}))
        if self.backbone is not None:
            if not isinstance(self.backbone, str | PathLike) or not self.backbone:
                raise InputError(f"backbone must be a hub name, a folder, or one of {', '.join(get_args(FromScratch))}")
            self.backbone = fspath(self.backbone)
        self.task_weights = _checked_weights(self.task_weights)
        if unknown := [name for name in self.overrides if name not in (known := LINEAR_SETTINGS + NETWORK_SETTINGS)]:
            raise InputError(f"there is no setting {unknown[0]!r}: choose from {', '.join(known)}")
        self.overrides = {name: checked_number(name, value, *LIMITS[name]) for name, value in self.overrides.items()}
        for name, limits in LIMITS.items():
            value = checked_number(name, getattr(self, name), *limits) if self._is_set(name) else None
            setattr(self, name, self.overrides.get(name, getattr(self, name)) if value is None else value)
        if self.dim % HEAD_SIZE:
            raise InputError(f"dim must be in steps of {HEAD_SIZE}, not {self.dim}")

    @property
    def is_pretrained(self) -> bool:
        return self.backbone not in (None, *get_args(FromScratch))

    @property
    def has_networks(self) -> bool:
        return self.preset != "fast" and not self.self_train

    def options(self) -> dict[str, Any]:
        """The options for networks that were given."""
        given = {name: getattr(self, name) for name in NETWORK_OPTIONS if self._is_set(name)}
        return {name: value for name, value in given.items() if value != self.overrides.get(name)}

    def parameters(self) -> dict[str, Any]:
        """As `Classifier` takes them."""
        always = {"preset": self.preset, "metric": self.metric, "random_state": self.seed}
        always |= {name: getattr(self, name) for name in RARE_OPTIONS if self._is_set(name)}
        return always | {"settings": self.overrides or None, "self_train": self.self_train} | self.options()

    def summary(self) -> dict[str, Any]:
        """By the names that a user knows, to say what differs between two runs."""
        return {"preset": self.preset, "metric": self.metric, "seed": self.seed} | self.overrides | self.options()

    def unused(self) -> Iterator[str]:
        """A warning for each value that was given and has no effect."""
        network = "self-training and --from train no network" if self.self_train else "the fast preset has no network"
        causes = [
            (not self.has_networks, NETWORK_SETTINGS, network),
            (not self.has_networks and self.device == "cuda", ["device"], network),
            (self.self_train, ["cost", "bayes_share", "smoothing"], "self-training and --from set their own"),
            (self.backbone, LINEAR_SETTINGS, "a backbone replaces the linear model"),
            (self.is_pretrained, ["dim", "dropout"], "a pretrained backbone has its own"),
            (self.backbone == "characters", ["embedding_rate"], "the characters backbone has no table of words"),
            (not self.sharing.startswith("soft"), ["penalty"], "it is for soft sharing"),
            (self.loss != "focal", ["focal_gamma"], "it is for the focal loss"),
            (self.loss != "kl", ["label_smoothing"], "it is for the kl loss"),
            *((getattr(self, name) != value, [name], "its own option wins") for name, value in self.overrides.items()),
        ]
        for holds, names, cause in causes:
            if holds and (given := [name for name in names if name in self.overrides or self._is_set(name)]):
                yield f"The setting of {', '.join(given)} does not apply: {cause}"

    def weights_of(self, tasks: Sequence[str]) -> list[float]:
        """A multi-label task's name stands once for each of its labels, and all get its weight."""
        given, names = self.task_weights, list(dict.fromkeys(tasks))
        if given is None or isinstance(given, str):
            return [1.0] * len(tasks)
        if len(given) != len(names) or (isinstance(given, Mapping) and set(given) != set(tasks)):
            raise InputError(f"give one task weight for each of {', '.join(names)}")
        return [given[name] if isinstance(given, Mapping) else given[names.index(name)] for name in tasks]

    def _is_set(self, name: str) -> bool:
        return getattr(self, name) != getattr(Settings, name)


@dataclass(frozen=True, kw_only=True)
class Layout:
    """How to read a table. Whatever is None is worked out from the file."""

    format: Format | None = None
    separator: str | None = None
    header: bool | None = None
    quotes: Quotes | None = None
    encoding: str | None = None
    sheet: str | None = None
    repair: bool = True  # whether to undo mojibake in the texts
    raw_cells: bool = (
        False  # whether to neither write nor take off the apostrophe that keeps a cell from being a formula
    )
    label_names: bool | None = None  # whether a Parquet file's class numbers give way to their names
    data: Path | None = None  # the folder of the public sets

    def __post_init__(self) -> None:
        check_choices(
            self, **{name: kind for name, kind in [("format", Format), ("quotes", Quotes)] if getattr(self, name)}
        )
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError("--separator takes one character other than a quote, or the word tab")

    def for_other(self, own: Path, other: Path) -> "Layout":
        """What was said about one file's format holds for another file with the same ending."""
        if own.suffix.lower() == other.suffix.lower():
            return self
        return replace(self, format=None, separator=None, header=None, quotes=None, encoding=None, sheet=None)


def check_choices(owner: object, **choices: Any) -> None:
    """Each of these attributes must be one of its `Literal`'s values."""
    for name, literal in choices.items():
        if (value := getattr(owner, name)) not in get_args(literal):
            raise InputError(f"{name} must be one of {', '.join(get_args(literal))}, not {value!r}")


def checked_number(name: str, value: Any, least: float, most: float) -> Any:
    """The value, in the type of `least`."""
    kind = type(least)
    if not isinstance(value, Real) or not least <= value <= most or kind(value) != value:  # type: ignore[operator]
        raise InputError(f"{name} must be {'a whole number ' * (kind is int)}from {least} to {most}, not {value!r}")
    return kind(value)


def _checked_weights(given: Any) -> TaskWeights:
    """Also from the command line's "1,2"."""
    if given is None or (isinstance(given, str) and given == "uncertainty"):
        return given
    values = given.values() if isinstance(given, Mapping) else given.split(",") if isinstance(given, str) else given
    try:
        numbers = list(map(float, values))
    except (TypeError, ValueError):
        numbers = []
    if not numbers or not all(0 < number < math.inf for number in numbers):
        raise InputError(f"task weights must be 'uncertainty', or a positive number for each task, not {given!r}")
    return dict(zip(map(str, given), numbers, strict=True)) if isinstance(given, Mapping) else numbers
