"""AUC and average precision as people read them."""

from khichdi.evaluation.ordering import ORDER_SCORES
from khichdi.evaluation.slices import Slice
from khichdi.reports.sections import Page, spell_interval


def show_ordering(page: Page, whole: Slice) -> None:
    """For each label that the means cover and, last, the means with their intervals."""
    ordering, labels = whole.ordering, whole.card.labels
    if not ordering:
        return
    has_several = len(ordering.averaged) > 1
    rows = []
    for label in ordering.averaged if has_several else []:
        auc, average_precision = ordering.of_label(label).values()
        rows.append([labels[label], f"{auc:.3f}", "", f"{average_precision:.3f}", ""])
    means = ["macro mean" if has_several else labels[ordering.averaged[0]]]
    header = ["at any cut-off"]
    for name, title in ORDER_SCORES.items():
        means += [f"{ordering.means[name]:.3f}", spell_interval(ordering.intervals[name])]
        header += [title, "95% interval"]
    page.table(header, [*rows, means])
