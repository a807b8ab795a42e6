"""The one `evaluate` and the one `compare`, which Python and the command line both call."""

from collections.abc import Callable, Sequence

from khichdi.errors import InputError
from khichdi.evaluation.comparison import TaskComparison
from khichdi.evaluation.disguises import DISGUISES
from khichdi.evaluation.questions import Questions
from khichdi.evaluation.ranking import LETTERS, Entrant, TaskRanking
from khichdi.evaluation.scorecard import Scorecard
from khichdi.evaluation.slicing import TERMS, ready_to_cut
from khichdi.evaluation.systems import Labelled, System, cards_of_answers
from khichdi.reports.results import Comparison, Evaluation, Ranking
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


def compare_systems(
    systems: Sequence[System], labelled: Labelled, *, names: Sequence[str], metric: Metric, most: int
) -> Comparison | Ranking:
    """Two systems are compared in detail. More get one table, in which they go by `names`."""
    if not 2 <= len(systems) <= len(LETTERS):
        raise InputError(f"give from 2 to {len(LETTERS)} systems to compare, and then the labelled rows")
    cards_by_task = _cards_of_shared_tasks(systems, labelled)
    trained_shares = [system.trained_share(labelled.rows) for system in systems]
    about = " ".join(f"({letter}) {system.name}" for letter, system in zip(LETTERS, systems, strict=False))
    row_count = len(labelled.rows.texts)
    if len(systems) == 2:
        of_a, of_b = trained_shares
        comparisons = [TaskComparison(a, b, metric, trained_shares=(of_a, of_b)) for a, b in cards_by_task]
        return Comparison(about, rows=row_count, most=most, tasks=comparisons)
    rankings = [
        TaskRanking(list(map(Entrant, LETTERS, names, cards, trained_shares)), metric) for cards in cards_by_task
    ]
    return Ranking(about, rows=row_count, most=most, tasks=rankings)


def _cards_of_shared_tasks(systems: Sequence[System], labelled: Labelled) -> list[list[Scorecard]]:
    answers = [system.answers(labelled) for system in systems]
    cards_by_task = cards_of_answers(labelled, *answers)
    if not cards_by_task:
        predicted = (f"{letter} predicts {', '.join(tasks)}" for letter, tasks in zip(LETTERS, answers, strict=False))
        raise InputError(f"{' and '.join(predicted)}: they share no task")
    unshared = [task for task in labelled.truth if 0 < sum(task in tasks for tasks in answers) < len(answers)]
    if unshared:
        note(f"Not every system predicts {', '.join(unshared)}, so that is left out")
    return cards_by_task
