"""Several changes to a model's rules, made at once and in a fixed order."""

from dataclasses import dataclass
from pathlib import Path

from khichdi.fit.rules import Changed, add_listed, copy, flag, ignore, remove
from khichdi.model.folders import open_classifier
from khichdi.model.model import Model
from khichdi.rules.lists import RuleList
from khichdi.runtime.console import note


@dataclass(frozen=True, kw_only=True)
class RuleEdits:
    copy_from: Path | None  # a model's folder
    removed: RuleList
    flagged: RuleList
    ignored: RuleList
    label: str | None  # for the flagged phrases
    task: str | None  # for those, and for the removed ones
    across_scripts: bool

    def applied_to(self, model: Model) -> Model:
        """Removing comes before adding, so that one command can replace a rule."""
        warnings: list[str] = []

        def after(change: Changed) -> Model:
            warnings.extend(change.warnings)
            return change.model

        unwanted = [*self.removed.phrases, *(rule.phrase for rule in self.removed.rules)]
        listed = [*self.flagged.rules, *self.ignored.rules]
        if self.copy_from:
            model = after(copy(model, open_classifier(self.copy_from)))
        if unwanted:
            model = after(remove(model, unwanted, self.task))
        if listed:
            model = after(add_listed(model, listed))
        if self.flagged.phrases:
            model = after(flag(model, self.flagged.phrases, self.label, self.task, across_scripts=self.across_scripts))
        if self.ignored.phrases:
            model = after(ignore(model, self.ignored.phrases, across_scripts=self.across_scripts))
        note(*dict.fromkeys(warnings))
        return model
