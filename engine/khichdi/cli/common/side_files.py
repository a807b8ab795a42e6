"""What becomes of a broken line in `predict`: it stops the command, or is kept in a side file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from khichdi.cli.common.destinations import check_outputs
from khichdi.errors import InputError
from khichdi.runtime.console import note
from khichdi.storage.files import is_special
from khichdi.tables.broken import BrokenLine, OnBroken, SideFile, stop
from khichdi.tables.files import STANDARD_STREAM, UndecodableText


def side_file_of(file: Path, out: Path) -> Path:
    """Beside the output or, if that is no plain file, in the current folder."""
    if _is_plain_file(out):
        return _side_file_beside(out)
    return Path("stdin.skipped" if file == STANDARD_STREAM else f"{file.name}.skipped")


def remove_old_side_file(out: Path, inputs: Sequence[Path]) -> None:
    """After a run without --skip-bad. It would pass for lines that are missing from the new output."""
    if not _is_plain_file(out):
        return
    side_file = _side_file_beside(out)
    if side_file.is_file():
        with suppress(InputError):  # it stays if this run has read it
            check_outputs([side_file], inputs)
            side_file.unlink()


@contextmanager
def broken_lines(side_file: Path | None, *, raw_cells: bool) -> Iterator[OnBroken]:
    """With a side file, they go there and are counted. Without one, the first stops the command."""
    if not side_file:
        try:
            yield stop
        except (BrokenLine, UndecodableText) as error:
            raise InputError(f"{error}. --skip-bad skips such lines") from None
        return
    with SideFile(side_file, raw_cells=raw_cells) as skipped:
        try:
            yield skipped.add
        finally:
            if skipped.count:
                lines = "line" if skipped.count == 1 else "lines"
                note(f"Skipped {skipped.count:,} broken {lines}, kept in {side_file}. The first: {skipped.first_cause}")


def _is_plain_file(out: Path) -> bool:
    return out != STANDARD_STREAM and not is_special(out)


def _side_file_beside(out: Path) -> Path:
    return out.with_name(f"{out.name}.skipped")
