import numpy as np

from khichdi.data.tasks import Task, heads_of, with_spans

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
