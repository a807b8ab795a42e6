"""All that the release made public is still there, unchanged. More may be added.

Commit 248b2cc wrote the snapshot, which is never regenerated.
"""

import json

import pytest

from tests.released import surface


@pytest.fixture
def check(released):
    def compare(part, facts):
        stored, found = json.loads((released / "surface.json").read_bytes())[part], dict(facts)
        broken = [
            f"{name} was {value}, and is {found.get(name, 'missing')}"
            for name, value in stored.items()
            if found.get(name) != value
        ]
        assert not broken, "\n".join(broken)

    return compare


def test_python_names_keep_their_parameters(check, released):
    check("python", surface.python(released))


def test_commands_keep_their_arguments_and_flags(check):
    check("commands", surface.commands())


def test_routes_keep_their_fields(check, released):
    check("http", surface.http(released))


def test_outputs_keep_their_columns_and_keys(check, released, invoke):
    check("outputs", surface.outputs(released, invoke))
