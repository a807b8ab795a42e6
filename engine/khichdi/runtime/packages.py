"""What to say when a package is missing, as most are from a slim install."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from khichdi.errors import InputError

# What the slim install leaves out, and what each is for.
LEFT_OUT = {
    "openpyxl": "an xlsx workbook",
    "pooch": "a public data set",
    "pyarrow": "a Parquet or compressed file",
    "requests": "a public data set",
    "torch": "a neural network",
}


class MissingPackageError(ModuleNotFoundError, InputError):
    """Its message says what to install."""


def require(package: str) -> None:
    """For a package that is imported only after long work."""
    if not find_spec(package):
        raise _missing(package)


@contextmanager
def naming_missing_packages() -> Iterator[None]:
    """Around every command. It also decorates the public functions that may import such a package."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in LEFT_OUT:
            raise
        raise _missing(package) from None


def _missing(package: str) -> MissingPackageError:
    wanted = "'pooch[progress]'" if package == "pooch" else package
    message = f"{LEFT_OUT[package]} needs {package}: pip install {wanted}, or install khichdi in full"
    return MissingPackageError(message, name=package)
