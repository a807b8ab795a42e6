"""The options of every command that reads a user's table."""

import inspect
from collections.abc import Callable
from functools import partial, wraps
from typing import Annotated, Any

from typer import Option

from khichdi.errors import InputError
from khichdi.settings import Format, Layout, Quotes

TextOption = Annotated[str | None, Option(metavar="COL", help="The text column, by name or by number from 1.")]
LabelOption = Annotated[list[str] | None, Option(metavar="COL", help="A label column. Repeat it for several tasks.")]

_option = partial(Option, rich_help_panel="If the file is read wrongly")
EncodingOption = Annotated[str | None, _option(metavar="NAME", help="For a file that is not Unicode or cp1252.")]
RepairOption = Annotated[bool, _option("--repair", help="Undo mojibake, such as à¤¤à¥‚ for तू, before reading a text.")]
_LAYOUT_OPTIONS = {
    "format": Annotated[Format | None, _option(help="By default from the file's name and content.")],
    "separator": Annotated[str | None, _option(metavar="CHAR", help="What separates the cells, such as ';' or tab.")],
    "header": Annotated[bool | None, _option("--header/--no-header", help="Whether the first row names the columns.")],
    "quotes": Annotated[Quotes | None, _option(help="literal: a quote is a plain character, and every line a row.")],
    "encoding": EncodingOption,
    "sheet": Annotated[str | None, _option(metavar="NAME", help="The workbook's sheet.")],
    "repair": RepairOption,
}


def by_number(column: str | None) -> str | None:
    """A column given by its number has that number in a second file too. A name is looked for anyway."""
    return column if column and column.isdecimal() else None


def reads_tables(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command an option for each field of `Layout`, in place of its `layout` parameter."""

    @wraps(command)
    def with_layout(**arguments: Any) -> None:
        options = {name: arguments.pop(name) for name in _LAYOUT_OPTIONS}
        options["separator"] = {"tab": "\t", r"\t": "\t"}.get(options["separator"], options["separator"])
        if options["separator"] is not None and (len(options["separator"]) != 1 or options["separator"] in '"\r\n'):
            raise InputError("--separator takes one character other than a quote, or the word tab")
        command(layout=Layout(**options), **arguments)

    own = [each for each in inspect.signature(command).parameters.values() if each.name != "layout"]
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=getattr(Layout, name), annotation=annotation)
        for name, annotation in _LAYOUT_OPTIONS.items()
    ]
    with_layout.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    with_layout.__annotations__ = {each.name: each.annotation for each in own + added}
    return with_layout
