"""The choices that a user makes: how to train, and how to read a table. Light, so that `--help` is quick."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from khichdi.errors import InputError
from khichdi.text import LATEST_TEXT_RULES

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
LossFunction = Callable[[Any, Any], Any]  # of tensors: logits (rows, classes) and targets (rows,)
Precision = Literal["auto", "float32"]
TagMode = Literal["interleaved", "adjacent", "embedding"]
TaskWeights = Sequence[float] | Mapping[str, float] | str | None

REVIEW_SHARE = 0.05
RANDOM_SHARE = 0.25  # of a queue
HEAD_SIZE = 32  # of a compact network's attention heads

REGISTERED_ENCODERS: dict[str, Callable[[int], Any]] = {}  # `khichdi.register_encoder` fills it

NETWORKS_PANEL = "Networks"
FEW_LABELS_PANEL = "Few labels"
_FROM_SCRATCH = ", ".join(get_args(FromScratch))
_SAVED_FUNCTION = "function "  # a folder holds this and a loss function's name, never its code


@dataclass(frozen=True)
class Flag:
    """An option that has one is a flag of `khichdi train` and a parameter of `Classifier`."""

    help: str
    metavar: str | None = None
    panel: str | None = None
    typed_as: Any = None  # where the command line takes less than Python does


def option(
    default: Any,
    flag: Flag | None = None,
    *,
    limits: tuple[float, float] | None = None,
    tuned_for: Literal["linear", "networks"] | None = None,
) -> Any:
    """Declare a field of `Settings`.

    limits: whole numbers mark a whole-number setting.
    tuned_for: the stage in which `tune` searches it. `overrides` may name these.
    """
    return field(default=default, metadata={"flag": flag, "limits": limits, "tuned_for": tuned_for})


def _network_flag(help: str, metavar: str | None = None, typed_as: Any = None) -> Flag:
    return Flag(help, metavar=metavar, panel=NETWORKS_PANEL, typed_as=typed_as)


@dataclass(kw_only=True)
class Settings:
    """Every training option, declared once. One set of defaults serves all data."""

    preset: Preset = option("default", Flag("fast is linear and takes seconds; default adds networks."))
    metric: Metric = option("macro-f1", Flag("What the predictions are tuned for."))
    anywhere: Any = option(
        None,
        Flag(
            "A class, or TASK=CLASS, that holds if any part of a text holds it, as abuse does. May be repeated.",
            metavar="CLASS",
            typed_as=list[str] | None,
        ),
    )
    shuffle_identities: bool = option(
        False, Flag("Move each name of a religion, caste or gender to a random row, so that naming a group is no cue.")
    )
    self_train: bool = option(False, Flag("Also learn from pseudo-labels on --unlabelled.", panel=FEW_LABELS_PANEL))
    seed: int = 0
    device: DeviceName = "auto"
    text_rules: int = LATEST_TEXT_RULES

    longest_gram: int = option(5, limits=(3, 7), tuned_for="linear")
    word_weight: float = option(1.5, limits=(0.25, 4.0), tuned_for="linear")  # beside one character n-gram's
    cost: float = option(0.2, limits=(0.01, 10.0), tuned_for="linear")  # the SVM's C
    bayes_share: float = option(0.9, limits=(0.0, 1.0), tuned_for="linear")  # 0 is a plain SVM
    smoothing: float = option(1.0, limits=(0.1, 10.0), tuned_for="linear")
    most_features: int = 2_000_000  # the most frequent are kept

    backbone: str | None = option(
        None,
        _network_flag(
            f"One network in place of the preset: a Hugging Face name or folder, or {_FROM_SCRATCH}.",
            metavar="NAME",
        ),
    )
    sharing: Sharing = option("hard", _network_flag("hard: one encoder for all tasks. The others have one for each."))
    loss: Loss | LossFunction = option("ce", _network_flag("ce is cross-entropy.", typed_as=Loss))
    task_weights: TaskWeights = option(
        None,
        _network_flag("A weight for each task's loss, or learn them.", metavar="1,2|uncertainty", typed_as=str | None),
    )
    tags: TagMode | None = option(None, _network_flag("How the networks read a tagger's tags. By default embedding."))
    precision: Precision = option("auto", _network_flag("auto fine-tunes in bfloat16 where the hardware has it."))
    dim: int = option(64, limits=(32, 192), tuned_for="networks")
    epochs: int | None = option(  # None, here and below, leaves it to the backbone
        None,
        _network_flag("By default 3 if pretrained, else 4; more on few rows.", metavar="N"),
        limits=(1, 1000),
        tuned_for="networks",
    )
    batch_size: int | None = option(
        None, _network_flag("32; more for a preset with many rows.", metavar="N"), limits=(1, 4096)
    )
    rate: float | None = option(
        None,
        _network_flag("Learning rate. By default 5e-5 if pretrained, else 0.002.", metavar="X"),
        limits=(1e-8, 1.0),
        tuned_for="networks",
    )
    embedding_rate: float | None = option(None, limits=(1e-8, 1.0), tuned_for="networks")
    dropout: float = option(0.4, limits=(0.0, 0.7), tuned_for="networks")
    penalty: float = option(
        0.01, _network_flag("How strongly soft sharing ties the networks.", metavar="X"), limits=(0.0, 1000.0)
    )
    focal_gamma: float = option(2.0, _network_flag("For --loss focal.", metavar="X"), limits=(0.0, 10.0))
    label_smoothing: float = option(0.1, _network_flag("For --loss kl.", metavar="X"), limits=(0.0, 0.9))

    overrides: dict[str, Any] = field(default_factory=dict)  # values by name, for the fields left at their defaults

    def __post_init__(self) -> None:
        self._check_loss()
        check_choices(self)
        self.backbone = _checked_backbone(self.backbone)
        self.task_weights = _checked_weights(self.task_weights)
        self.overrides = _checked_overrides(self.overrides)
        for name, limits in LIMITS.items():
            if self._is_set(name):
                setattr(self, name, checked_number(name, getattr(self, name), *limits))
            elif name in self.overrides:
                setattr(self, name, self.overrides[name])
        if self.dim % HEAD_SIZE:
            raise InputError(f"dim must be in steps of {HEAD_SIZE}, not {self.dim}")

    @property
    def is_pretrained(self) -> bool:
        return self.backbone not in (None, *get_args(FromScratch), *REGISTERED_ENCODERS)

    @property
    def has_networks(self) -> bool:
        return self.preset != "fast" and not self.self_train

    def options(self) -> dict[str, Any]:
        """The options for networks that were given, as JSON can hold them."""
        return self._given(name for name, flag in FLAGS.items() if flag.panel == NETWORKS_PANEL)

    def parameters(self) -> dict[str, Any]:
        """As `Classifier` takes them, and as a folder holds them."""
        always = {
            "preset": self.preset,
            "metric": self.metric,
            "random_state": self.seed,
            "settings": self.overrides or None,
            "self_train": self.self_train,
        }
        return always | self._given(FLAGS)

    def summary(self) -> dict[str, Any]:
        """By the names that a user knows, to say what differs between two runs."""
        return {"preset": self.preset, "metric": self.metric, "seed": self.seed} | self.overrides | self.options()

    def unused(self) -> Iterator[str]:
        """A warning for each value that was given and has no effect."""
        for names, cause in self._without_effect():
            given = [name for name in names if name in self.overrides or self._is_set(name)]
            if given:
                yield f"The setting of {', '.join(given)} does not apply: {cause}"

    def weights_of(self, tasks: Sequence[str]) -> list[float]:
        """A multi-label task's name stands once for each of its labels, and all get its weight."""
        given = self.task_weights
        names = list(dict.fromkeys(tasks))
        if given is None or isinstance(given, str):
            return [1.0] * len(tasks)
        if len(given) != len(names) or (isinstance(given, Mapping) and set(given) != set(tasks)):
            raise InputError(f"give one task weight for each of {', '.join(names)}")
        return [given[name] if isinstance(given, Mapping) else given[names.index(name)] for name in tasks]

    def _without_effect(self) -> Iterator[tuple[Sequence[str], str]]:
        """The settings that this kind of model has no use for, and why."""
        if not self.has_networks:
            cause = "self-training and --from train no network" if self.self_train else "the fast preset has no network"
            yield NETWORK_SETTINGS, cause
            if self.device == "cuda":
                yield ["device"], cause
        if self.self_train:
            yield ["cost", "bayes_share", "smoothing"], "self-training and --from set their own"
        if self.backbone:
            yield LINEAR_SETTINGS, "a backbone replaces the linear model"
        if self.is_pretrained:
            yield ["dim", "dropout"], "a pretrained backbone has its own"
        if self.backbone == "characters":
            yield ["embedding_rate"], "the characters backbone has no table of words"
        if not self.sharing.startswith("soft"):
            yield ["penalty"], "it is for soft sharing"
        if self.loss != "focal":
            yield ["focal_gamma"], "it is for the focal loss"
        if self.loss != "kl":
            yield ["label_smoothing"], "it is for the kl loss"
        for name, value in self.overrides.items():
            if getattr(self, name) != value:
                yield [name], "its own option wins"

    def _given(self, names: Iterable[str]) -> dict[str, Any]:
        """Those that differ from their defaults, and not through `overrides`."""
        given = {}
        for name in names:
            value = getattr(self, name)
            if self._is_set(name) and value != self.overrides.get(name):
                given[name] = _SAVED_FUNCTION + function_name(value) if callable(value) else value
        return given

    def _is_set(self, name: str) -> bool:
        return getattr(self, name) != getattr(Settings, name)

    def _check_loss(self) -> None:
        if isinstance(self.loss, type):
            raise InputError(f"loss must be a function, not a class: give {self.loss.__name__}()")
        if callable(self.loss) or self.loss in get_args(Loss):
            return
        if str(self.loss).startswith(_SAVED_FUNCTION):
            raise InputError(f"a folder does not hold its loss, the {self.loss}: give it with set_params(loss=…)")
        raise InputError(f"loss must be one of {', '.join(get_args(Loss))}, or a function, not {self.loss!r}")


def _declared(what: str) -> dict[str, Any]:
    """By name, for the options that declare it."""
    return {setting.name: setting.metadata[what] for setting in fields(Settings) if setting.metadata.get(what)}


FLAGS: dict[str, Flag] = _declared("flag")
LIMITS: dict[str, tuple[float, float]] = _declared("limits")
LINEAR_SETTINGS = tuple(name for name, stage in _declared("tuned_for").items() if stage == "linear")
NETWORK_SETTINGS = tuple(name for name, stage in _declared("tuned_for").items() if stage == "networks")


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
    raw_cells: bool = False  # whether cells neither get nor lose the apostrophe that keeps a formula from running
    label_names: bool | None = None  # whether a Parquet file's class numbers give way to their names
    data: Path | None = None  # the folder of the public sets

    def __post_init__(self) -> None:
        check_choices(self)
        if self.separator in ("tab", r"\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError("--separator takes one character other than a quote, or the word tab")

    def for_other(self, path: Path, other: Path) -> "Layout":
        """What was said about one file's format holds for another file with the same ending."""
        if path.suffix.lower() == other.suffix.lower():
            return self
        return replace(self, format=None, separator=None, header=None, quotes=None, encoding=None, sheet=None)


def check_choices(options: Any) -> None:
    """Each field of this dataclass whose type is a `Literal`, or that or None, must have one of those values."""
    for declared in fields(options):
        value = getattr(options, declared.name, None)
        kind = declared.type
        if get_args(kind)[1:] == (type(None),) and value is not None:
            kind = get_args(kind)[0]
        if get_origin(kind) is Literal and value not in get_args(kind):
            raise InputError(f"{declared.name} must be one of {', '.join(get_args(kind))}, not {value!r}")


def checked_number(name: str, value: Any, least: float, most: float) -> Any:
    """The value, in the type of `least`."""
    kind = type(least)
    if not isinstance(value, Real) or not least <= value <= most or kind(value) != value:  # type: ignore[operator]
        wanted = "a whole number from" if kind is int else "from"
        raise InputError(f"{name} must be {wanted} {least} to {most}, not {value!r}")
    return kind(value)


def function_name(function: Callable[..., Any]) -> str:
    """A callable object has only its class's name."""
    return getattr(function, "__name__", type(function).__name__)


def _checked_backbone(given: Any) -> str | None:
    if given is None:
        return None
    if isinstance(given, type):
        raise InputError(f"backbone takes a name: first give {given.__name__} one with khichdi.register_encoder")
    if not isinstance(given, str | PathLike) or not given:
        raise InputError(f"backbone must be a hub name, a folder, or one of {_FROM_SCRATCH}")
    return fspath(given)


def _checked_overrides(given: Mapping[str, Any]) -> dict[str, Any]:
    known = LINEAR_SETTINGS + NETWORK_SETTINGS
    for name in given:
        if name not in known:
            raise InputError(f"there is no setting {name!r}: choose from {', '.join(known)}")
    return {name: checked_number(name, value, *LIMITS[name]) for name, value in given.items()}


def _checked_weights(given: Any) -> TaskWeights:
    """Also from the command line's "1,2"."""
    if given is None or (isinstance(given, str) and given == "uncertainty"):
        return given
    values = given
    if isinstance(given, Mapping):
        values = given.values()
    elif isinstance(given, str):
        values = given.split(",")
    try:
        numbers = list(map(float, values))
    except (TypeError, ValueError):
        numbers = []
    if not numbers or not all(0 < number < math.inf for number in numbers):
        raise InputError(f"task weights must be 'uncertainty', or a positive number for each task, not {given!r}")
    return dict(zip(map(str, given), numbers, strict=True)) if isinstance(given, Mapping) else numbers
