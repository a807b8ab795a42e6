"""Labels from Python match a model's as a file's labels do."""

import pytest

import khichdi
from khichdi.data.arrays import examples_of
from khichdi.data.tasks import NO_LABEL, Task


@pytest.mark.parametrize(
    ("known", "given", "targets"),
    [
        (["0", "1"], [1, 0.0, None], [1, 0, NO_LABEL]),
        ([0, 1], ["1", "0.0", " "], [1, 0, NO_LABEL]),
        (["False", "True"], [True, False, "true"], [1, 0, 1]),
        (["bad", "good"], ["Good ", "BAD", "other"], [1, 0, 2]),
        (["Good", "good"], ["good", "Good", "good"], [1, 0, 1]),
    ],
)
def test_labels_match_in_any_spelling_or_type(known, given, targets):
    assert examples_of(["a", "b", "c"], {"MOOD": given}, [Task("mood", known)]).targets[:, 0].tolist() == targets


def test_sets_of_labels_match_too():
    rows = examples_of(["a", "b", "c"], [[1, "Rude"], [], None], [Task("tags", ["1", "2", "rude"], is_multi=True)])
    assert rows.targets.tolist() == [[1, 0, 1], [0, 0, 0], [NO_LABEL] * 3]


@pytest.mark.filterwarnings("ignore:These rows are too few")
def test_every_entry_takes_integers_for_a_model_of_digits(comments):
    texts, numbers = ["mast ho", "bakwas ho"], [1, 0]
    digits = [str(int(mood == "good")) for _, mood, _ in comments]
    model = khichdi.Classifier("fast").fit([text for text, *_ in comments], digits, dev=(texts * 5, numbers * 5))
    assert model.score(texts, numbers) == 1
    assert khichdi.evaluate(model, texts, numbers, require="accuracy>=1").passed
    assert model.set_threshold(texts, numbers, 1, recall=1).precision == 1
    with pytest.raises(khichdi.InputError, match="no label of label is among the model's '0'"):
        model.score(texts, ["good", "bad"])
