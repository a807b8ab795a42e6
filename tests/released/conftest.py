import json

import pytest


@pytest.fixture
def released(fixtures):
    return fixtures / "released"


@pytest.fixture
def released_2(fixtures):
    """What the release of folder format 2 wrote."""
    return fixtures / "released-2"


@pytest.fixture
def records(released):
    """Reads one of the stored JSON Lines files, by its name in `released` or its whole path."""
    return lambda name: list(map(json.loads, (released / name).read_bytes().splitlines()))
