"""From format 2 of the model folder, which had a key for each feature of a classifier, to a chain of stages."""

from hashlib import blake2b
from itertools import groupby
from typing import Any

from khichdi.compat.text_rules import TEXT_RULES_OF_OLD_WORD_RULES

_ORIGIN = ("text_column", "is_keyed", "marks_damage", "scripts", "shares")
# A model of sounds was described as a whole classifier, with these keys unused.
_NOT_OF_SOUNDS = ("kind", "tasks", "thresholds", "anywhere", "training", *_ORIGIN)


def from_version_2(description: dict[str, Any]) -> dict[str, Any]:
    """The arrays keep their names."""
    return _classifier(description) if description["kind"] == "classifier" else description


def _classifier(old: dict[str, Any]) -> dict[str, Any]:
    new: dict[str, Any] = old | {"tasks": _tasks(old["tasks"])}
    new["origin"] = {"parameters": new.pop("training")} | {key: new.pop(key) for key in _ORIGIN if key in old}
    anywhere = new.pop("anywhere", {})
    usual_windows = new.pop("usual_windows", None)
    if anywhere:
        names = [task["name"] for task in old["tasks"]]
        if not set(anywhere) <= set(names):
            raise ValueError("the classes that hold anywhere do not fit their task")
        new["windows"] = {
            "anywhere": [anywhere.get(name, []) for name in names],
            "text_rules": _text_rules(old["scorers"]),
            "usual_windows": usual_windows,
        }
    if "by_sound" in old:
        spoken = {key: part for key, part in old["by_sound"].items() if key not in _NOT_OF_SOUNDS}
        new["by_sound"] = {"scripts": old.get("scripts", []), **spoken}
    if "rules" in old:
        new["rules"] = [{"text_rules": TEXT_RULES_OF_OLD_WORD_RULES} | rule for rule in old["rules"]]
    if "transfer" in old["scorers"]:
        new["scorers"] = old["scorers"] | {"transfer": _transfer(old["scorers"]["transfer"])}
    return new


def _tasks(heads: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each label of a multi-label task was stored as a task, with two classes, that was `part_of` it."""
    tasks = []
    for name, run in groupby(heads, key=lambda head: head.get("part_of")):
        parts = list(run)
        if name is None:
            tasks += parts
        else:
            labels = [part["labels"][1] for part in parts]
            task = parts[0] | {"name": name, "labels": labels, "is_multi": True}
            del task["part_of"]
            tasks.append(task)
    return tasks


def _transfer(scorer: dict[str, Any]) -> dict[str, Any]:
    source = scorer["source"]
    if source:
        glossary = {_digest(word): meaning for word, meaning in source["glossary"].items()}
        source = source | {"model": _classifier(source["model"]), "glossary": glossary}
    return scorer | {"source": source, "spells_rare_words": True}


def _digest(word: str) -> str:
    return blake2b(word.encode(errors="surrogatepass"), digest_size=8).hexdigest()


def _text_rules(scorers: dict[str, Any]) -> int:
    """Those of the quickest scorer."""
    if "transfer" in scorers:
        return scorers["transfer"]["ngrams"]["text_rules"]
    return scorers["ngrams" if "ngrams" in scorers else "networks"]["text_rules"]
