import pytest

from khichdi import Classifier, InputError
from khichdi.model.harm import harm_of


def fitted(*label_sets, **options):
    texts = [f"word{number % 6} filler{number}" for number in range(36)]
    tasks = {f"task{at}": labels * (36 // len(labels)) for at, labels in enumerate(label_sets)}
    return Classifier("fast", **options).fit(texts, tasks).model_


def harmful_labels(model, named=None):
    harm = harm_of(model, named)
    return harm and {model.heads[harm.head].labels[number] for number in harm.classes}


@pytest.mark.parametrize(
    ("label_sets", "harmful"),
    [
        ([["abusive", "not-abusive"]], {"abusive"}),
        ([["gaali", "ok"]], {"gaali"}),
        ([["fine", "Toxic"]], {"Toxic"}),
        ([["hate", "profane", "none"]], {"hate", "profane"}),
        ([["good", "bad"], ["HOF", "NOT"]], {"HOF"}),
        ([["film", "sport", "none"]], None),
        ([["hate", "offensive"]], None),
        ([[0, 1]], None),
        ([["hate", "not-hate"], ["spam", "ham"]], None),
    ],
)
def test_names_show_the_harmful_classes_or_nothing_is_guessed(label_sets, harmful):
    assert harmful_labels(fitted(*label_sets)) == harmful


def test_a_class_that_holds_anywhere_is_harmful_unless_the_user_names_another():
    model = fitted([0, 1], ["a", "b"], anywhere=1)
    assert harmful_labels(model) == {1}
    assert harmful_labels(model, "b") == harmful_labels(model, "task1=b") == {"b"}
    with pytest.raises(InputError, match="no class 'c'"):
        harm_of(model, "c")
