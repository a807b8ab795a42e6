"""Which row of a file of predictions answers each labelled row.

A wrong match gives a score that looks real, so anything doubtful is refused.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from khichdi.data.examples import Examples
from khichdi.errors import InputError, list_some
from khichdi.runtime.console import printable
from khichdi.tables import Table, formulas

_SHOWN = 40  # characters of a text in a message


@dataclass(frozen=True)
class Matching:
    """Each way to match gives, for every labelled row, a place among the answers."""

    table: Table
    answers: Sequence[Any]  # of each row of the table
    rows: Examples
    labelled: Sequence[int]

    def by_order(self) -> list[int]:
        found, wanted = len(self.answers), len(self.rows.texts)
        if found not in (wanted, len(self.labelled)):
            hint = ". If its first line is a header, name that column pred" if found == wanted + 1 else ""
            raise InputError(
                f"{self.table.name} has {found:,} predictions for {wanted:,} rows, and no text or id to match them by: "
                f"give it one for each row in order, or add a text column, or an id column and --id{hint}"
            )
        self.table.notes.append(f"{self.table.name} has no text or id, so its rows are matched by their order")
        return list(self.labelled if found == wanted else range(found))

    def by_text(self, texts: Sequence[str]) -> list[int]:
        """As written if that finds them all. Else a system may have changed their case or spacing."""
        of_rows = self.rows.texts
        if not set(texts).issuperset(of_rows[at] for at in self.labelled):
            first: dict[str, str] = {}
            of_rows, texts = ([first.setdefault(_loosely(text), text) for text in side] for side in (of_rows, texts))
        return self._by_key(of_rows, texts, "text", "If the system changed the texts, match by an id column with --id")

    def by_id(self, of_rows: Sequence[str], of_answers: Sequence[str], column: str) -> list[int]:
        of_rows, of_answers = (
            [key.removesuffix(".0") for key in side] for side in (of_rows, of_answers)
        )  # pandas writes 7.0
        return self._by_key(of_rows, of_answers, column, "Both files must write it alike")

    def _by_key(self, of_rows: Sequence[str], of_answers: Sequence[str], what: str, hint: str) -> list[int]:
        if list(of_rows) == list(of_answers):
            return list(self.labelled)
        if [of_rows[at] for at in self.labelled] == list(of_answers):
            return list(range(len(of_answers)))
        places, name = defaultdict(list), self.table.name
        for at, key in enumerate(of_answers):
            places[key].append(at)
        lost = [at for at in self.labelled if of_rows[at] not in places]
        if lost:
            raise InputError(
                f"{name} has no prediction for {len(lost):,} of the {len(self.labelled):,} labelled rows, matched by "
                f"{what}: line {list_some([self.rows.lines[at] for at in lost])} ({of_rows[lost[0]][:_SHOWN]!r}). "
                f"Predict the same file again. {hint}"
            )
        wanted = dict.fromkeys(of_rows[at] for at in self.labelled)
        for key in wanted:
            if any(self.answers[at] != self.answers[places[key][0]] for at in places[key]):
                raise InputError(
                    f"{name} has different predictions for the {what} {key[:_SHOWN]!r}, and its rows are not in the "
                    "order of the labelled ones: keep that order, or give --id a column that no two rows share"
                )
        spare = sum(key not in wanted for key in of_answers)
        if spare:
            self.table.notes.append(f"{name}: predictions for no labelled row are left out: {spare:,}")
        return [places[of_rows[at]][0] for at in self.labelled]


def _loosely(text: str) -> str:
    # Only CSV and TSV lose the mark before a formula when they are read, and the other file may be neither.
    return "".join(unicodedata.normalize("NFC", printable(text.lstrip(formulas.MARK))).casefold().split())
