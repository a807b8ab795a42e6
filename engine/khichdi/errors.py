"""The one exception that commands show as a single line, with no traceback."""


class InputError(ValueError):
    """A mistake in what the user gave. The message names the cause and the mend."""
