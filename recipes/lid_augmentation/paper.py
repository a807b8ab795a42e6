"""The ranges and figures of Takawane et al. A figure is a test macro F1."""

from recipes.common.names import NO_TAGS, short_name

TASK = "label"
RATES, EPOCHS, BATCH_SIZES = (1e-6, 1e-4), (1, 7), (32, 64)
JOSHI_COUNTS = "31,770 Hindi words and 11,318 English ones, and a mean Hindi share of 0.72"
JOSHI_CAUTION = (
    "Its figures with no tags exceed the mean of their own precision and recall, so they are not "
    "macro F1. Those for BERT with tags, and for HingBERT with adjacent ones, repeat its HASOC table."
)

_MODES = [NO_TAGS, "interleaved", "adjacent"]
_MBERT, _HING_ROBERTA = "bert-base-multilingual-cased", "hing-roberta"
_FIGURES = {
    "joshi": {
        "bert-base-cased": (0.633, 0.726, 0.717),
        _MBERT: (0.655, 0.658, 0.670),
        "albert-base-v2": (0.612, 0.583, 0.579),
        "roberta-base": (0.662, 0.639, 0.664),
        "hing-bert": (0.698, 0.724, 0.735),
        _HING_ROBERTA: (0.755, 0.753, 0.744),
        "hing-roberta-mixed": (0.762, 0.738, 0.731),
    },
    "icon": {_MBERT: (0.566, 0.732, 0.737), _HING_ROBERTA: (0.652, 0.816, 0.817)},
    "bohra": {_MBERT: (0.546, 0.623, 0.620), _HING_ROBERTA: (0.670, 0.700, 0.646)},
    "hasoc2022": {_MBERT: (0.672, 0.686, 0.723), _HING_ROBERTA: (0.733, 0.721, 0.734)},
    "emotions": {_MBERT: (0.977, 0.976, 0.982), _HING_ROBERTA: (0.982, 0.984, 0.984)},
}


def figure(data: str, backbone: str, tags: str) -> str:
    figures, mode = _FIGURES.get(data, {}).get(short_name(backbone)), tags.removeprefix("literal-")
    return f"{figures[_MODES.index(mode)]:.3f}" if figures and mode in _MODES else "-"
