"""The options that the recipes share. This imports no torch."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from khichdi.errors import InputError

RunsOption = Annotated[int, Option(min=1, max=1000, metavar="N", help="How many seeds to train each model with.")]
SeedOption = Annotated[int, Option(min=0, max=2**31, metavar="N", help="The first seed. Later runs count on from it.")]
OnDevOption = Annotated[bool, Option("--on-dev", help="Score on the dev rows, not the test rows, to try settings.")]
EstimateOption = Annotated[bool, Option("--estimate", help="Say how long it would take, and stop.")]
OutOption = Annotated[Path, Option(metavar="DIR", help="For results.json, report.html and all else that is kept.")]


def list_option(choices: Sequence[str], default: str, *names: str) -> Any:
    return Option(*names, metavar="LIST", help=f"{', '.join(choices)}. By default {default}.")


def items(given: Sequence[str] | None, default: Sequence[str]) -> list[Any]:
    """From an option that was repeated, or given with commas."""
    return list(dict.fromkeys(item.strip() for listed in given or default for item in listed.split(",")))


def check_items(given: Collection[str], choices: Collection[str], what: str) -> None:
    unknown = [item for item in given if item not in choices]
    if unknown:
        raise InputError(f"there is no {what} {unknown[0]!r}: choose from {', '.join(choices)}")


def raise_failures(failures: Sequence[str]) -> None:
    if failures:
        raise InputError(failures[0] if len(failures) == 1 else f"{len(failures)} backbones did not load: see above")
