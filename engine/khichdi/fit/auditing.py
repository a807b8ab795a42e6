"""The parts of an audit that need a model."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from khichdi.data.examples import Examples
from khichdi.errors import InputError
from khichdi.evaluation.scorecard import Scorecard
from khichdi.fit.classifier import fit_classifier
from khichdi.fit.data import TrainingData
from khichdi.fit.run import Run
from khichdi.runtime.console import note
from khichdi.settings import Settings
from khichdi.tables import spell

if TYPE_CHECKING:
    from khichdi.tagging.tagger import WordTagger


def cross_validated_cards(examples: Examples) -> Sequence[Scorecard]:
    """Of a `fast` model, whose surest mistakes are likely wrong labels. Rows that cannot train one get none."""
    settings = Settings(preset="fast", metric="accuracy")
    try:
        return fit_classifier(TrainingData(examples), settings, Run(warn=lambda _: None)).scorecards
    except InputError as error:
        note(f"Not looking for wrong labels, as {error}")
        return []


def count_languages(tagger: "WordTagger", texts: Sequence[str]) -> dict[str, int]:
    """The texts of each main language, the commonest first."""
    return dict(Counter(map(spell, tagger.main_languages(texts))).most_common())
