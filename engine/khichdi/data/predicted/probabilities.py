"""The probabilities in a file of predictions, if it has any."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from khichdi.data.answers import Answers
from khichdi.data.labels.spelling import LabelMap, key_of, renamed
from khichdi.data.weights import number_in
from khichdi.tables import Row, Table, fold_name, spell

_USUAL_NAMES = ("prob", "proba", "probability", "score", "confidence")
_LEAST_TOTAL = 0.99  # of all classes' probabilities, which are rounded


def probabilities_in(
    table: Table, rows: Sequence[Row], column: int, *, predicted: Answers, true: Answers, maps: Sequence[LabelMap]
) -> dict[str, NDArray]:
    """By label, for these rows, each of which has an answer. `column` holds the answers. It is empty if there are none.

    They stand in `<task>_prob_<label>`. Of two classes, `<task>_prob` will do, or one column with a usual name.
    """
    prefix = fold_name(table.columns[column]).removesuffix("pred") + "prob"
    by_name = {fold_name(name): at for at, name in enumerate(table.columns)}

    by_label: dict[str, NDArray] = {}
    for name, at in by_name.items():
        if name.startswith(f"{prefix}_"):
            values = _values(table, rows, at)
            if values is None:
                return {}
            for label in renamed([name.removeprefix(f"{prefix}_")], maps, count=False):
                # Merged classes share their rows. Merged labels of a set may overlap.
                by_label[label] = (np.maximum if true.is_multi else np.add)(by_label.get(label, 0), values)
    if by_label:
        is_whole = true.is_multi or np.min(sum(by_label.values())) >= _LEAST_TOTAL
        return by_label if is_whole else {}

    classes = list(dict.fromkeys(map(key_of, [*true.labels, *predicted.labels])))
    is_ours = prefix in by_name and prefix not in _USUAL_NAMES
    columns = [by_name[prefix]] if is_ours else [by_name[name] for name in _USUAL_NAMES if name in by_name]
    values = _values(table, rows, columns[0]) if len(columns) == 1 else None
    if true.is_multi or len(classes) != 2 or values is None:
        return {}
    is_first = np.array([key_of(labels[0]) == classes[0] for labels in predicted.rows if labels])
    of_first = np.where(is_first, values, 1 - values) if is_ours else _of_first_class(values, is_first)
    return {} if of_first is None else {classes[0]: of_first, classes[1]: 1 - of_first}


def _values(table: Table, rows: Sequence[Row], column: int) -> NDArray[np.float64] | None:
    values = np.array([number_in(spell(table.cell(row, column)).strip()) for row in rows])
    return values if ((values >= 0) & (values <= 1)).all() else None


def _of_first_class(values: NDArray, is_first: NDArray[np.bool_]) -> NDArray | None:
    """A column is the answer's probability if it is never under a half, and one class's if it parts the answers."""
    if values.min() >= 0.5:
        return np.where(is_first, values, 1 - values)
    if is_first.all() or not is_first.any():
        return None
    if values[is_first].min() >= values[~is_first].max():
        return values
    return 1 - values if values[~is_first].min() >= values[is_first].max() else None
