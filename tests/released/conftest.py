import json

import pytest


@pytest.fixture
def released(fixtures):
    return fixtures / "released"


@pytest.fixture
def records(released):
    """Reads one of the stored JSON Lines files."""
    return lambda name: list(map(json.loads, (released / name).read_bytes().splitlines()))
