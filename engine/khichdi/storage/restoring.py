"""Rebuilding objects from a saved description. Whatever this version does not know is refused, never skipped."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeVar

from numpy.typing import NDArray

from khichdi.text import LATEST_TEXT_RULES

Part = TypeVar("Part")
Arrays = dict[str, NDArray]
Stored = tuple[dict[str, Any], Arrays]  # a description for JSON, and the weights


class UnknownPartError(Exception):
    """Its message names the part."""


def restored(build: Callable[..., Part], description: Mapping[str, Any], *arguments: Any, **more: Any) -> Part:
    """Call `build` with the description's keys as arguments. So its signature is the format."""
    parameters = inspect.signature(build).parameters
    passes_keys_on = any(parameter.kind == parameter.VAR_KEYWORD for parameter in parameters.values())
    if not passes_keys_on:
        check_known("key", description, parameters)
    check_text_rules(description)
    return build(*arguments, **description, **more)


def of_kind(registry: Mapping[str, Part], kind: str) -> Part:
    check_known("kind", [kind], registry)
    return registry[kind]


def check_known(what: str, found: Iterable[Any], known: Collection[Any]) -> None:
    for value in found:
        if value not in known:
            raise UnknownPartError(f"{what} {value!r}")


def check_text_rules(description: Mapping[str, Any]) -> None:
    if "text_rules" in description:
        check_known("version of the text rules", [description["text_rules"]], range(1, LATEST_TEXT_RULES + 1))


def nested(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def under(prefix: str, arrays: Arrays) -> Arrays:
    """The reverse of `nested`."""
    return {name.removeprefix(f"{prefix}/"): array for name, array in arrays.items() if name.startswith(f"{prefix}/")}
