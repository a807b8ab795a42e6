"""The one `evaluate` and the one `compare`, which Python and the command line both call."""

from collections.abc import Callable, Sequence

from khichdi.errors import InputError
from khichdi.evaluation.comparison import TaskComparison
from khichdi.evaluation.disguises import DISGUISES
from khichdi.evaluation.questions import Questions
from khichdi.evaluation.slicing import TERMS, ready_to_cut
from khichdi.evaluation.systems import Labelled, System, cards_of_answers
from khichdi.reports.results import Comparison, Evaluation
from khichdi.runtime.console import note
from khichdi.settings import Metric


def evaluate_system(
    system: System,
    labelled: Labelled,
    questions: Questions,
    *,
    languages: Callable[[Sequence[str]], Sequence],
    most: int,
) -> Evaluation:
    """`languages` gives each text's, if the rows are to be sliced by that."""
    ways = [way for way in questions.ways if way != TERMS or not questions.terms]
    rows = ready_to_cut(labelled.rows, ways, languages)
    disguises = list(DISGUISES) if questions.robustness else []
    cards = system.scorecards(labelled._replace(rows=rows), disguises)
    return Evaluation.of(system.name, rows, cards, most, questions)


def compare_systems(a: System, b: System, labelled: Labelled, *, metric: Metric, most: int) -> Comparison:
    of_a, of_b = a.answers(labelled), b.answers(labelled)
    pairs = cards_of_answers(labelled, of_a, of_b)
    if not pairs:
        raise InputError(f"A predicts {', '.join(of_a)} and B {', '.join(of_b)}: they share no task")
    unshared = [task for task in labelled.truth if (task in of_a) != (task in of_b)]
    if unshared:
        note(f"Only one side predicts {', '.join(unshared)}, so that is left out")
    trained_shares = a.trained_share(labelled.rows), b.trained_share(labelled.rows)
    tasks = [TaskComparison(card_a, card_b, metric, trained_shares) for card_a, card_b in pairs]
    return Comparison(f"(A) {a.name} (B) {b.name}", len(labelled.rows.texts), most, tasks)
