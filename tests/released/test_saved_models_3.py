"""A folder of format 3, with text rules 3, answers as it did when it was saved.

The folders are from the made-up rows in `examples`, and are never regenerated.
"""

import json

import pytest

import khichdi
from tests.released.test_saved_models_2 import check_predictions


@pytest.mark.parametrize("name", ["stages", "adapted"])
def test_a_classifier_answers_as_it_was_saved(fixtures, name):
    answers = json.loads((fixtures / "format-3" / "answers.json").read_bytes())
    model = khichdi.load(fixtures / "format-3" / name)
    for task, stored in answers["models"][name].items():
        check_predictions(model, answers["texts"], task, stored)
