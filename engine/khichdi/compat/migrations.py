"""From each released format of the model folder to today's. A fixture of each stays in the tests."""

from typing import Any

from numpy.typing import NDArray

from khichdi.compat.folder_1 import from_version_1
from khichdi.compat.folder_2 import from_version_2

VERSION = 3


def migrated(version: int, description: dict[str, Any], arrays: dict[str, NDArray]) -> tuple[dict, dict[str, NDArray]]:
    if version <= 1:
        description, arrays = from_version_1(description, arrays)
    if version <= 2:
        description = from_version_2(description)
    return description, arrays


def migrated_rules(description: dict[str, Any]) -> dict[str, Any]:
    """A description whose tasks, word rules and thresholds are in today's form. That needs none of its arrays."""
    return from_version_2(description) if description["version"] == 2 else description  # format 1 had no rules
