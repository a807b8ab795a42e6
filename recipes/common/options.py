"""The options of such recipes. This imports no torch."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from khichdi.errors import InputError

RunsOption = Annotated[int, Option(min=1, max=1000, metavar="N", help="Seeds for each cell.")]
SeedOption = Annotated[int, Option(min=0, max=2**31, metavar="N", help="The first seed.")]
OnDevOption = Annotated[bool, Option("--on-dev", help="Score on dev, to try settings.")]
EstimateOption = Annotated[bool, Option("--estimate", help="Say how long it would take, and stop.")]
OutOption = Annotated[Path, Option(metavar="DIR", help="For each cell's record, results.json and report.html.")]


def list_option(choices: Sequence[str], default: str, *names: str) -> Any:
    return Option(*names, metavar="LIST", help=f"{', '.join(choices)}. By default {default}.")


def items(given: Sequence[str] | None, default: Sequence[str]) -> list[Any]:
    """From an option that was repeated, or given with commas."""
    return list(dict.fromkeys(item.strip() for each in given or default for item in each.split(",")))


def check_items(given: Collection[str], choices: Collection[str], what: str) -> None:
    if unknown := [item for item in given if item not in choices]:
        raise InputError(f"there is no {what} {unknown[0]!r}: choose from {', '.join(choices)}")


def raise_failures(failures: Sequence[str]) -> None:
    if failures:
        raise InputError(failures[0] if len(failures) == 1 else f"{len(failures)} backbones did not load: see above")
