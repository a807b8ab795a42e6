"""What is asked of an evaluation, beyond the scores of all rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from khichdi.evaluation.requirements import Requirement
from khichdi.evaluation.slicing import TERMS


@dataclass(frozen=True, kw_only=True)
class Questions:
    by: Sequence[str] = ()
    terms: Sequence[str] = ()
    positive: Sequence[str] = ()
    requirements: Sequence[Requirement] = ()
    robustness: bool = False

    @property
    def ways(self) -> list[str]:
        """To cut the rows. A requirement brings the one that it names."""
        by_terms = [TERMS] if self.terms else []
        required = [requirement.by for requirement in self.requirements if requirement.by]
        return list(dict.fromkeys([*self.by, *by_terms, *required]))
