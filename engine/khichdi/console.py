"""What commands print: results on standard output, progress and notes on standard error."""

import sys
from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich import box
from rich.console import Console
from rich.progress import track
from rich.table import Table
from rich.text import Text

Item = TypeVar("Item")


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def progress(items: Sequence[Item], description: str, *, shown: bool = True) -> Iterable[Item]:
    """The items, under a bar that shows on a terminal only and leaves nothing behind."""
    if not (shown and sys.stderr.isatty()):
        return items
    return track(items, description, console=Console(stderr=True), transient=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(*header, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in table.columns:
        column.overflow = "fold"
    for row in rows:
        table.add_row(*map(Text, row))
    # A pipe has no width, and a row that stays on one line can be searched.
    Console(width=None if sys.stdout.isatty() else 1000).print(table)
