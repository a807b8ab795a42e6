import pytest

from khichdi import InputError
from khichdi.data.reading import read_for_scoring, read_for_training
from khichdi.data.sources import Source
from khichdi.data.tasks import NO_LABEL, Task
from khichdi.settings import Layout


@pytest.fixture
def file_of(tmp_path):
    def write(*lines):
        (tmp_path / "file.csv").write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / "file.csv"

    return write


def read_examples(path, layout, text, labels, maps=()):
    return read_for_training(Source("file", path, layout, text, labels, maps)).with_one_label_a_row()


def read_like(path, tasks):
    return read_for_scoring(Source("file", path), tasks, "text").with_one_label_a_row()


def with_labels(file_of, *labels):
    return file_of("text,label", *(f"some text,{label}" for label in labels))


def test_spellings_of_a_label_are_one_class_with_a_note(file_of):
    path = with_labels(file_of, "positive.", "Positive", "Positive ", "Positive", "Non Hate", "Non Offensive", "")
    examples = read_examples(path, Layout(), None, [])
    assert examples.tasks == [Task("label", ["Non Hate", "Non Offensive", "Positive"])]
    assert examples.targets[:, 0].tolist() == [2, 2, 2, 2, 0, 1, NO_LABEL]
    assert "are one class" in examples.notes[0]
    assert "column label has no label in line 8" in examples.notes[1]


def test_a_garbled_label_is_its_clean_class(file_of):
    garbled = "गाली".encode().decode("cp1252")
    examples = read_examples(with_labels(file_of, garbled, garbled, "गाली", "ok"), Layout(), None, [])
    assert examples.tasks == [Task("label", ["ok", "गाली"])]


def test_labels_stay_as_written(file_of):
    labels = ["007", "7", "NA", "None", "nan", "null"]
    assert read_examples(with_labels(file_of, *labels), Layout(), None, []).tasks[0].labels == labels


def test_a_test_file_shares_the_training_classes(file_of):
    path, tasks = with_labels(file_of, "1", "new", "0"), [Task("label", ["0.0", "1.0"])]
    examples = read_like(path, tasks)
    assert examples.tasks[0].labels == ["0.0", "1.0", "new"]
    assert examples.targets[:, 0].tolist() == [1, 2, 0]
    assert "training had no 'new'" in examples.notes[0]


def test_columns_are_picked_only_when_one_reading_makes_sense(file_of):
    rows = [f"{row},what a {row} film,{'ab'[row % 2]}" for row in range(20)]
    examples = read_examples(file_of("id,Remark,Mood ", *rows), Layout(), None, [])
    assert (examples.text_column, examples.tasks[0].name, len(examples.notes)) == ("Remark", "Mood ", 3)
    path = file_of("id,remark,mood,topic", *(f"{row},{len(row) % 2}" for row in rows))
    with pytest.raises(InputError, match=r"--label.*'mood', 'topic'"):
        read_examples(path, Layout(), None, [])
    assert [task.name for task in read_examples(path, Layout(), "2", ["TOPIC", "3"]).tasks] == ["topic", "mood"]
    with pytest.raises(InputError, match=r"no column 'tpoic'.*'topic'"):
        read_examples(path, Layout(), None, ["tpoic"])


def test_limits_are_refused_by_name(file_of, monkeypatch):
    with pytest.raises(InputError, match="501 different labels"):
        read_examples(with_labels(file_of, *range(501)), Layout(), None, [])
    with pytest.raises(InputError, match="line 2: a text of 1,000,001 characters"):
        read_examples(file_of("text,label", "a" * 1_000_001 + ",b"), Layout(), None, [])
    monkeypatch.setattr("khichdi.data.examples.MOST_ROWS", 2)
    with pytest.raises(InputError, match="over the limit"):
        read_examples(with_labels(file_of, *"aba"), Layout(), None, [])


@pytest.mark.parametrize(
    ("name", "labels", "rows", "classes"),
    [
        ("hasoc2019_hi/hindi_dataset.tsv", ["task_1"], 4665, [2]),
        ("romim_bn/bengali_hate_10000.csv", ["hate"], 10_000, [2]),
        ("dravidian/Kannada.csv", ["sent", "off"], 7273, [5, 6]),
        ("dravidian/Tamil.csv", ["sent", "off"], 43_349, [5, 6]),
        ("joshi2016/IIITH_Codemixed.txt", [], 3879, [3]),
        ("macd_hi/hindi_val.csv", [], 6728, [2]),
        ("mehate/codemix-hate-small-val.csv", ["hate"], 415, [2]),
    ],
)
def test_the_published_tables_load_as_they_are(real_data, name, labels, rows, classes):
    examples = read_examples(real_data / name, Layout(), None, labels)
    assert (len(examples.texts), [len(task.labels) for task in examples.tasks]) == (rows, classes)


def test_a_guess_never_beats_a_column_with_a_usual_name(file_of):
    rows = [f"Some Body{row},wow{row},,{'ab'[row % 2]}" for row in range(20)]
    path = file_of("author,comment,sentiment,source", *rows)
    assert read_examples(path, Layout(), None, ["source"]).text_column == "comment"
    with pytest.raises(InputError, match="'sentiment', 'source'"):
        read_examples(path, Layout(), None, [])
