"""The options of every command that reads a user's table."""

from collections.abc import Callable
from functools import partial, wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from khichdi.cli.common.options import DataOption
from khichdi.settings import Format, Layout, Quotes

TextOption = Annotated[
    str | None, Option(metavar="COL", help="The text column: a name, a dotted path, or a number from 1.")
]
LabelOption = Annotated[list[str] | None, Option(metavar="COL", help="A label column. Repeat it for several tasks.")]
MapOption = Annotated[
    list[str] | None,
    Option("--map", metavar="OLD=NEW", help="Rename or merge a label; OLD= removes it. May be repeated."),
]
MultiLabelOption = Annotated[
    bool | None,
    Option(
        "--multi-label/--no-multi-label",
        help="Whether a row may have several labels, as a,b or a list. By default it may if some list has several.",
    ),
]
MoreFiles = Annotated[list[Path] | None, Argument(help="More files or sets, each with its own columns.")]

_option = partial(Option, rich_help_panel="If the file is read wrongly")
EncodingOption = Annotated[str | None, _option(metavar="NAME", help="For a file that is not Unicode, such as cp1252.")]
RepairOption = Annotated[
    bool, _option("--repair/--no-repair", help="Read mojibake, such as à¤¤à¥‚, as what it stands for: तू.")
]
_LAYOUT_OPTIONS = {
    "format": Annotated[Format | None, _option(help="By default from the file's name and content.")],
    "separator": Annotated[str | None, _option(metavar="CHAR", help="What separates the cells, such as ';' or tab.")],
    "header": Annotated[bool | None, _option("--header/--no-header", help="Whether the first row names the columns.")],
    "quotes": Annotated[Quotes | None, _option(help="literal: a quote is a plain character, and every line a row.")],
    "encoding": EncodingOption,
    "sheet": Annotated[str | None, _option(metavar="NAME", help="The workbook's sheet.")],
    "repair": RepairOption,
    "raw_cells": Annotated[
        bool, _option("--raw-cells", help="In CSV and TSV, put no ' before a text like a formula, and take none off.")
    ],
    "label_names": Annotated[
        bool | None, _option("--label-names/--no-label-names", help="Whether a Parquet file's classes go by name.")
    ],
    "data": DataOption,
}


def by_number(column: str | None) -> str | None:
    """The column, if it is given by number. A second file needs to be told a number, but finds a name itself."""
    return column if column and column.isdecimal() else None


def reads_tables(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each field of `Layout`, in place of its `layout` parameter."""

    @wraps(command)
    def with_layout(**arguments: Any) -> None:
        options = {name: arguments.pop(name) for name in _LAYOUT_OPTIONS}
        command(layout=Layout(**options), **arguments)

    parameters = [parameter for name, parameter in signature(command).parameters.items() if name != "layout"]
    for name, annotation in _LAYOUT_OPTIONS.items():
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=getattr(Layout, name), annotation=annotation))
    with_layout.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    with_layout.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_layout
