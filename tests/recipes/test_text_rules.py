"""Recorded scores stand only while the recipes read text by the rules that they were measured with."""

import ast
from pathlib import Path

import pytest

import recipes
from recipes.common.names import TEXT_RULES

TAKE_THE_LATEST = {"tokenize", "Classifier", "Tagger"}
TAKE_A_VERSION = {"tokenize_all", "tokens_of", "sentences_of"}
ROOT = Path(recipes.__file__).parent


@pytest.mark.parametrize("recipe", sorted(path.parent.name for path in ROOT.glob("*/__init__.py")))
def test_a_recipe_names_its_text_rules(recipe):
    assert TEXT_RULES == 1
    for path in (ROOT / recipe).glob("*.py"):
        for call in (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call)):
            name = ast.unparse(call.func).rpartition(".")[2]
            assert name not in TAKE_THE_LATEST, (path, call.lineno)
            assert name not in TAKE_A_VERSION or "rules" in ast.unparse(call).lower(), (path, call.lineno)
