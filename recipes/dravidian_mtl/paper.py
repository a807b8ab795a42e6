"""The grid and the figures of Hande et al. A figure is a test weighted F1, for sentiment and for offence."""

from itertools import product
from typing import Any

from recipes.common.names import short_name

LANGUAGES = ["kannada", "malayalam", "tamil"]
TASKS = ["sentiment", "offence"]
EPOCHS = 5
RATE = 2e-5
MBERT = "google-bert/bert-base-multilingual-cased"
DISTILMBERT = "distilbert/distilbert-base-multilingual-cased"

_Figures = tuple[tuple[float, float], ...]  # by language
_SINGLE: dict[str, _Figures] = {
    MBERT: ((0.591, 0.686), (0.635, 0.902), (0.600, 0.688)),
    DISTILMBERT: ((0.561, 0.698), (0.581, 0.901), (0.614, 0.743)),
    "albert/albert-base-v2": ((0.556, 0.656), (0.310, 0.900), (0.571, 0.679)),
    "FacebookAI/roberta-base": ((0.349, 0.651), (0.605, 0.900), (0.589, 0.735)),
    "FacebookAI/xlm-mlm-tlm-xnli15-1024": ((0.595, 0.685), (0.623, 0.897), (0.607, 0.726)),
    "xlnet/xlnet-base-cased": ((0.589, 0.661), (0.630, 0.690), (0.583, 0.727)),
    "FacebookAI/xlm-roberta-base": ((0.418, 0.416), (0.603, 0.898), (0.609, 0.734)),
    "./general_character_bert": ((0.594, 0.680), (0.624, 0.901), (0.585, 0.731)),
}
# The paper gives these for one backbone in each language.
_SHARED_BY = dict(zip(LANGUAGES, (MBERT, MBERT, DISTILMBERT), strict=True))
_KL = (0.289, 0.401), (0.254, 0.834), (0.402, 0.611)
_SHARED: dict[tuple[str, str], _Figures] = {
    ("hard", "ce"): ((0.590, 0.700), (0.668, 0.905), (0.621, 0.742)),
    ("soft", "ce"): ((0.602, 0.672), (0.311, 0.898), (0.614, 0.753)),
    ("hard", "hinge"): ((0.591, 0.683), (0.310, 0.888), (0.614, 0.729)),
    ("hard", "focal"): ((0.581, 0.683), (0.313, 0.883), (0.625, 0.745)),
    ("soft", "hinge"): ((0.485, 0.662), (0.561, 0.902), (0.598, 0.739)),
    ("soft", "focal"): ((0.587, 0.690), (0.651, 0.908), (0.603, 0.746)),
    ("hard", "kl"): _KL,
    ("soft", "kl"): _KL,
}
GRID: list[tuple[Any, ...]] = [(backbone, "single", "ce") for backbone in _SINGLE] + [
    (backbone, *mode) for backbone, mode in product((MBERT, DISTILMBERT), _SHARED)
]


def figure(language: str, backbone: str, sharing: str, loss: str) -> str:
    """The paper's nearest figure. If the paper used another backbone for it, that is named."""
    at = LANGUAGES.index(language)
    papers_backbone = _SHARED_BY[language]
    if (sharing, loss) == ("single", "ce"):
        papers_backbone = next((name for name in _SINGLE if short_name(name) == short_name(backbone)), papers_backbone)
        scores = _SINGLE[papers_backbone][at]
    elif (sharing, loss) in _SHARED:
        scores = _SHARED[sharing, loss][at]
    else:
        return "-"
    text = "{:.3f} / {:.3f}".format(*scores)
    if short_name(papers_backbone) == short_name(backbone):
        return text
    return f"{text} (mBERT)" if papers_backbone == MBERT else f"{text} (DistilmBERT)"
