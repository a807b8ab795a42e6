"""The methods by which a fitted `Classifier` is corrected without training."""

import warnings
from typing import Any, Self

from sklearn.utils.validation import check_is_fitted

from khichdi.data.arrays import texts_of
from khichdi.errors import InputError
from khichdi.model.model import Model
from khichdi.rules.rule import Listed


class RulesMixin:
    """Rules match whole words, through disguises. They are saved with the model, and `fit` starts with none.

    `phrases` is one word or phrase, or several. With `across_scripts` they match by sound, in any script or spelling.
    """

    model_: Model
    _removed_rules: frozenset[Listed] = frozenset()  # so that `save` does not take them back from the folder

    @property
    def rules_(self) -> list[Listed]:
        """Each with `action`, `phrase`, `task`, `label` and `across_scripts`."""
        check_is_fitted(self)
        return [rule.listed(self.model_.heads) for rule in self.model_.rules]

    def flag(self, phrases: Any, label: Any, *, task: str | None = None, across_scripts: bool = False) -> Self:
        """A text that holds one of these gets `label`, with probability 1."""
        return self._change("flag", _several(phrases), label, task, across_scripts=across_scripts)

    def ignore(self, phrases: Any, *, across_scripts: bool = False) -> Self:
        """A text is read as if these were not in it."""
        return self._change("ignore", _several(phrases), across_scripts=across_scripts)

    def remove_rules(self, phrases: Any, *, task: str | None = None) -> Self:
        """Take away every rule for these, or only one task's flags."""
        return self._change("remove", _several(phrases), task)

    def copy_rules(self, other: "RulesMixin") -> Self:
        """Add the rules of another fitted classifier, such as the one that this replaces."""
        if not isinstance(other, RulesMixin) or not hasattr(other, "model_"):
            raise InputError("rules are copied from a fitted Classifier: `khichdi.load` opens a folder")
        return self._change("copy", other.model_)

    def _change(self, how: str, *arguments: Any, **options: Any) -> Self:
        from khichdi.fit import rules

        check_is_fitted(self)
        before = self.model_
        self.model_, messages = getattr(rules, how)(before, *arguments, **options)
        gone = set(before.rules) - set(self.model_.rules)
        self._removed_rules |= {rule.listed(before.heads) for rule in gone}
        for message in messages:
            warnings.warn(message, stacklevel=3)
        return self


def _several(phrases: Any) -> list[str]:
    if isinstance(phrases, str):
        return texts_of([phrases])
    return texts_of(list(phrases) if isinstance(phrases, set) else phrases)
