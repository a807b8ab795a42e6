"""The one exception that commands show as a single line, with no traceback."""

from collections.abc import Sequence


class InputError(ValueError):
    """A mistake in what the user gave. The message names the cause and the mend."""


def list_some(items: Sequence[object], most: int = 5) -> str:
    """The first few items, for a message."""
    return ", ".join(map(str, items[:most])) + (f" and {len(items) - most:,} more" if len(items) > most else "")
