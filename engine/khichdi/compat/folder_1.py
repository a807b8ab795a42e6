"""From format 1 of the model folder to format 2."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray]
Stored = tuple[dict[str, Any], Arrays]


def from_version_1(description: dict[str, Any], arrays: Arrays) -> Stored:
    """It listed a classifier's scorers by position, had no version of the text rules, and had a kind "word-model"."""
    if description["kind"] == "tagger":
        return _networks(description), arrays
    if description["kind"] == "word-model":
        description, arrays = _as_classifier(description, arrays)
    return _classifier(description, arrays) if description["kind"] == "classifier" else (description, arrays)


def _classifier(description: dict[str, Any], arrays: Arrays) -> Stored:
    scorers, moved = {}, {name: array for name, array in arrays.items() if not re.match(r"member|.*/weights$", name)}
    for at, scorer in enumerate(listed := description.pop("members")):
        kind, own = scorer.pop("kind"), _under(f"member{at}", arrays)
        if kind == "adapted":
            kind = "transfer"
            scorers[kind], own = _transfer(scorer, own)
        else:
            scorers[kind] = _networks(scorer) if kind == "networks" else scorer | {"text_rules": 1}
        moved |= _nested(kind, own)
        for task in range(len(description["tasks"])):
            moved[f"calibration{task}/{kind}"] = np.split(arrays[f"calibration{task}/weights"], len(listed))[at]
    return {"thresholds": {}, "marks_damage": False} | description | {"scorers": scorers}, moved


def _transfer(scorer: dict[str, Any], arrays: Arrays) -> Stored:
    scorer["ngrams"] = {"longest_gram": scorer["ngrams"]["longest_gram"], "text_rules": 1}
    if source := scorer["source"]:
        source["model"], own = _classifier(source["model"], _under("source", arrays))
        arrays = {name: each for name, each in arrays.items() if not name.startswith("source/")} | _nested(
            "source", own
        )
    return scorer, arrays


def _networks(description: dict[str, Any]) -> dict[str, Any]:
    embedder = {"kind": "words"} | description["embedder"]
    if tagging := embedder.pop("tagging", None):
        tagger = _networks(tagging["tagger"])
        description["tagging"] = {"mode": tagging["mode"], "dim": tagging["dim"], "tagger": tagger}
    return {"shared": True} | description | {"embedder": embedder, "text_rules": 1}


def _as_classifier(description: dict[str, Any], arrays: Arrays) -> Stored:
    """One network, whose softmax is the probability and whose likeliest class is the prediction."""
    head, embedder, cleaner = (description.pop(part) for part in ("head", "embedder", "cleaner"))
    network = {"kind": "networks", "count": 1, "window": None, "encoder": description.pop("encoder"), "heads": [head]}
    network["embedder"] = embedder | {"kind": "cleaned-words", "cleaner": cleaner}
    del description["dropout"]
    description |= {"kind": "classifier", "members": [network], "tasks": [{"name": "label", "labels": head["labels"]}]}
    identity = np.eye(len(head["labels"]), dtype=np.float32)
    ones = identity.sum(0)
    moved = {"member0/0." + re.sub(r"^head\.", "head.0.", name): array for name, array in arrays.items()}
    moved |= _nested("calibration0", {"weights": identity, "bias": 0 * ones})
    moved |= _nested("decision0", {"gains": ones, "thresholds": 0 * ones})
    return description | {"text_column": "text", "training": {}, "is_keyed": False}, moved


def _nested(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(f"{prefix}/"): array for name, array in arrays.items() if name.startswith(f"{prefix}/")}
