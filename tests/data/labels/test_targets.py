from hypothesis import given
from hypothesis import strategies as st

from khichdi.data.labels.targets import targets_of
from khichdi.data.tasks import NO_LABEL, Task

LABELS = ["a", "b", "c"]


@given(st.lists(st.sets(st.sampled_from(LABELS)).map(sorted)))
def test_sets_come_back_from_their_targets(rows):
    task = Task("tags", LABELS, is_multi=True)
    assert task.labels_of(targets_of(task, rows)) == rows


@given(st.lists(st.sampled_from(LABELS)))
def test_classes_come_back_from_their_targets(labels):
    task = Task("mood", LABELS)
    assert task.answers(targets_of(task, [[label] for label in labels])) == labels


def test_no_labels_are_an_answer_only_where_a_row_may_have_several():
    assert targets_of(Task("tags", ["a"], is_multi=True), [None, []]).tolist() == [[NO_LABEL], [0]]
    assert targets_of(Task("mood", ["a"]), [None, []]).tolist() == [[NO_LABEL], [NO_LABEL]]
