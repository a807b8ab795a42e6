"""From format 1 of the model folder to format 2."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from khichdi.compat.text_rules import FIRST_TEXT_RULES

Arrays = dict[str, NDArray]
Stored = tuple[dict[str, Any], Arrays]


def from_version_1(description: dict[str, Any], arrays: Arrays) -> Stored:
    """It listed a classifier's scorers by position, had no version of the text rules, and had a kind "word-model"."""
    match description["kind"]:
        case "tagger":
            return _networks(description), arrays
        case "word-model":
            return _classifier(*_as_classifier(description, arrays))
        case "classifier":
            return _classifier(description, arrays)
    return description, arrays


def _classifier(description: dict[str, Any], arrays: Arrays) -> Stored:
    members = description.pop("members")
    scorers = {}
    moved = {name: array for name, array in arrays.items() if not re.match(r"member|.*/weights$", name)}
    for number, scorer in enumerate(members):
        kind = scorer.pop("kind")
        scorer_arrays = _under(f"member{number}", arrays)
        if kind == "adapted":
            kind = "transfer"
            scorers[kind], scorer_arrays = _transfer(scorer, scorer_arrays)
        elif kind == "networks":
            scorers[kind] = _networks(scorer)
        else:
            scorers[kind] = scorer | {"text_rules": FIRST_TEXT_RULES}
        moved |= _nested(kind, scorer_arrays)
        for task in range(len(description["tasks"])):
            weights_by_member = np.split(arrays[f"calibration{task}/weights"], len(members))
            moved[f"calibration{task}/{kind}"] = weights_by_member[number]
    return {"thresholds": {}, "marks_damage": False} | description | {"scorers": scorers}, moved


def _transfer(scorer: dict[str, Any], arrays: Arrays) -> Stored:
    scorer["ngrams"] = {"longest_gram": scorer["ngrams"]["longest_gram"], "text_rules": FIRST_TEXT_RULES}
    source = scorer["source"]
    if not source:
        return scorer, arrays
    source["model"], source_arrays = _classifier(source["model"], _under("source", arrays))
    other_arrays = {name: array for name, array in arrays.items() if not name.startswith("source/")}
    return scorer, other_arrays | _nested("source", source_arrays)


def _networks(description: dict[str, Any]) -> dict[str, Any]:
    embedder = {"kind": "words"} | description["embedder"]
    tagging = embedder.pop("tagging", None)
    if tagging:
        tagger = _networks(tagging["tagger"])
        description["tagging"] = {"mode": tagging["mode"], "dim": tagging["dim"], "tagger": tagger}
    return {"shared": True} | description | {"embedder": embedder, "text_rules": FIRST_TEXT_RULES}


def _as_classifier(description: dict[str, Any], arrays: Arrays) -> Stored:
    """One network, whose softmax is the probability and whose likeliest class is the prediction."""
    head = description.pop("head")
    network = {
        "kind": "networks",
        "count": 1,
        "window": None,
        "encoder": description.pop("encoder"),
        "heads": [head],
        "embedder": description.pop("embedder") | {"kind": "cleaned-words", "cleaner": description.pop("cleaner")},
    }
    del description["dropout"]
    description |= {
        "kind": "classifier",
        "members": [network],
        "tasks": [{"name": "label", "labels": head["labels"]}],
        "text_column": "text",
        "training": {},
        "is_keyed": False,
    }
    classes = len(head["labels"])
    zeros = np.zeros(classes, np.float32)
    moved = {"member0/0." + re.sub(r"^head\.", "head.0.", name): array for name, array in arrays.items()}
    moved |= _nested("calibration0", {"weights": np.eye(classes, dtype=np.float32), "bias": zeros})
    moved |= _nested("decision0", {"gains": np.ones(classes, np.float32), "thresholds": zeros.copy()})
    return description, moved


def _nested(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(f"{prefix}/"): array for name, array in arrays.items() if name.startswith(f"{prefix}/")}
