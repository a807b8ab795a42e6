import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from khichdi.data.tasks import NO_LABEL, Task, heads_of, with_spans

LABELS = ["a", "b", "c"]
TASKS = [Task("tags", ["rude", 7], is_multi=True), Task("mood", ["bad", "good", "flat"])]


def test_heads_keep_the_names_that_saved_thresholds_and_rules_refer_to():
    assert [(head.name, head.labels) for head in heads_of(TASKS)] == [
        ("tags:rude", ["not rude", "rude"]),
        ("tags:7", ["not 7", 7]),
        ("mood", ["bad", "good", "flat"]),
    ]


def test_each_task_reads_its_answers_from_its_heads():
    classes = np.array([[1, 1, 2], [0, 0, 0]])
    answers = [task.answers(classes[:, span]) for task, span in with_spans(TASKS)]
    assert answers == [["rude,7", "none"], ["flat", "bad"]]


@given(st.lists(st.sets(st.sampled_from(LABELS)).map(sorted)))
def test_sets_come_back_from_their_targets(rows):
    task = Task("tags", LABELS, is_multi=True)
    assert task.labels_of(task.targets(rows)) == rows


@given(st.lists(st.sampled_from(LABELS)))
def test_classes_come_back_from_their_targets(labels):
    task = Task("mood", LABELS)
    assert task.answers(task.targets([[label] for label in labels])) == labels


def test_no_labels_are_an_answer_only_where_a_row_may_have_several():
    assert Task("tags", ["a"], is_multi=True).targets([None, []]).tolist() == [[NO_LABEL], [0]]
    assert Task("mood", ["a"]).targets([None, []]).tolist() == [[NO_LABEL], [NO_LABEL]]


def test_rows_are_counted_by_label():
    tags, mood = TASKS
    assert tags.row_counts(np.array([[1, 1], [1, 0], [0, 0]])) == {"rude": 2, 7: 1, "none": 1}
    assert mood.row_counts(np.array([[2], [2], [0]])) == {"bad": 1, "good": 0, "flat": 2}


def test_probabilities_come_back_from_their_heads():
    for task in TASKS:
        probabilities = np.random.default_rng(0).random((4, len(task.labels)))
        assert np.array_equal(task.probabilities(task.by_head(probabilities)), probabilities)
