"""The training options as flags. `Settings` declares them, with their types, defaults and help."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from typer import Option

from khichdi.settings import FLAGS, Settings


def flag_for(name: str) -> Any:
    """For a command that takes only some of them."""
    flag = FLAGS[name]
    spelling = f"--{name.replace('_', '-')}"
    return Option(spelling, help=flag.help, metavar=flag.metavar, rich_help_panel=flag.panel)


def takes_training_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command all the flags in place of its `options` parameter, which gets their values by name."""

    @wraps(command)
    def with_flags(**arguments: Any) -> None:
        options = {name: arguments.pop(name) for name in FLAGS}
        command(options=options, **arguments)

    parameters: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        parameters += map(_parameter, FLAGS) if parameter.name == "options" else [parameter]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


def _parameter(name: str) -> inspect.Parameter:
    kind: Any = FLAGS[name].typed_as or Settings.__annotations__[name]
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=getattr(Settings, name),
        annotation=Annotated[kind, flag_for(name)],
    )
