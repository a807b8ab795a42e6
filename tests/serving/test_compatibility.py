import pytest

from khichdi.serving.compatibility import breaking_changes


def classifier(tags=("en", "hi"), multi_label=False, **tasks):
    more = {"multi_label": True} if multi_label else {}
    described = {name: {"labels": labels, **more} for name, labels in tasks.items()}
    return {"kind": "classifier", "tasks": described, "tags": list(tags)}


@pytest.mark.parametrize(
    ("new", "change"),
    [
        (classifier(label=[0, 1]), "it has no task 'abuse', only 'label'"),
        (classifier(abuse=[0, 1, 2]), "its task 'abuse' adds the label 2"),
        (classifier(abuse=["0", "1"]), "its task 'abuse' lacks the label 0, 1"),
        (classifier(abuse=[False, True]), "its task 'abuse' lacks the label 0, 1"),
        (classifier(abuse=[0, 1], multi_label=True), "its task 'abuse' gives several labels to a text"),
        (classifier(abuse=[0, 1], tags=["en"]), 'it lacks the tag "hi"'),
        ({"kind": "tagger", "tasks": {}, "tags": ["en", "hi"]}, "it is a tagger, not a classifier"),
    ],
)
def test_what_breaks_clients_is_named(new, change):
    assert next(breaking_changes(classifier(abuse=[0, 1]), new)) == change


def test_a_further_task_a_new_order_and_a_first_tagger_break_nothing():
    old = classifier(abuse=[0, 1], tags=[])
    assert not list(breaking_changes(old, classifier(topic=["film", "food"], abuse=[1, 0])))
