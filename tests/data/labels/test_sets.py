import json

import pytest

from khichdi import InputError
from khichdi.data.merging import scoring_rows
from khichdi.data.sources import sources_of
from khichdi.data.tasks import NO_LABEL
from khichdi.settings import Layout


def as_csv(*cells):
    return "text,label\n" + "".join(f'text {at},"{cell}"\n' for at, cell in enumerate(cells))


def as_json(*cells):
    return "".join(json.dumps({"text": f"text {at}", "label": cell}) + "\n" for at, cell in enumerate(cells))


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": as_csv("a,b", "b,a", "a", "none", "")},
        {"a.csv": as_csv(" a , b,", "b;A;a", "a|none", "None", " ")},
        {"a.csv": as_csv("['a', 'b']", "['b' 'a']", "['a']", "[]", "")},
        {"a.csv": as_csv("a#b", "b#a", "a", "none", "")},
        {"a.csv": as_csv("('a', 'b')", "{'b', 'a'}", "('a',)", "set()", "")},
        {"a.csv": as_csv("[a, b]", "{b,a}", "[a]", "()", "")},
        {"a.jsonl": as_json(["a", "b"], "b,a", "a", [], None)},
        {"a.txt": "__label__a __label__b one\n__label__b,a two\n__label__a three\n__label__none four\nfive\n"},
        {"a.csv": as_csv("a,b", "b,a"), "b.jsonl": as_json("a", ["none"], "")},
    ],
)
def test_every_way_to_write_a_set_gives_the_same_rows(files, read):
    rows = read(files, multi_label=True)
    assert [head.name for head in rows.heads] == ["label:a", "label:b"]
    assert rows.targets.tolist() == [[1, 1], [1, 1], [1, 0], [0, 0], [NO_LABEL, NO_LABEL]]


def test_a_hash_or_brackets_may_be_part_of_a_label(read):
    rows = read({"a.csv": as_csv("#a,#b", "C#", "(x) or (y)")}, multi_label=True)
    assert rows.tasks[0].labels == ["#a", "#b", "(x) or (y)", "C#"]


@pytest.mark.parametrize(
    "files",
    [
        {"a.jsonl": as_json([1, 0, 0], [0, 1, 1], [0, 0, 0], None)},
        {"a.csv": as_csv("[1. 0. 0.]", "[0. 1. 1.]", "[0. 0. 0.]", "")},
    ],
)
def test_rows_of_an_indicator_matrix_keep_their_places(files, read, tmp_path):
    assert read(files, multi_label=True).targets.tolist() == [[1, 0, 0], [0, 1, 1], [0, 0, 0], [NO_LABEL] * 3]
    rows = read(files)
    assert rows.targets[:, 0].tolist() == [2, 1, 0, NO_LABEL]
    again = scoring_rows(sources_of([tmp_path / name for name in files], "test", Layout()), rows.tasks, "text")
    assert (again.tasks, again.targets.tolist()) == (rows.tasks, rows.targets.tolist())


def test_lists_of_label_numbers_are_no_matrix(read):
    assert read({"a.jsonl": as_json([0, 1], [1])}, multi_label=True).targets.tolist() == [[1, 1], [0, 1]]


def test_yes_or_no_columns_are_sent_to_several_tasks(read):
    with pytest.raises(InputError, match=r"each say yes or no.*leave it out"):
        read({"a.csv": "text,late,price\na b,1,0\nb c,0,1\n"}, labels=["late", "price"], multi_label=True)


def test_a_label_that_one_source_lacks_is_named(read):
    (note,) = read({"a.csv": as_csv("a,b", "a"), "b.csv": as_csv("a", "none")}, multi_label=True).notes
    assert "b.csv never has 'b'" in note


def test_a_map_renames_removes_and_parts_single_labels(read):
    rows = read(
        {"a.csv": as_csv("x,b", "junk", "both", "ok")}, maps=["x=a", "junk=", "both=a,b", "ok=none"], multi_label=True
    )
    assert rows.targets.tolist() == [[1, 1], [0, 0], [1, 1], [0, 0]]


def test_a_column_with_one_label_a_row_stays_plain(read):
    records = [{"tags": ["a", "b"], "aim": ["none"]}, {"tags": [], "aim": []}, {"tags": ["a"], "aim": ["group"]}]
    content = "".join(json.dumps(each | {"text": "some words"}) + "\n" for each in records)
    rows = read({"a.jsonl": content}, labels=["tags", "aim"], multi_label=True)
    assert rows.heads[2].labels == ["group", "none"]
    assert rows.targets.tolist() == [[1, 1, 1], [0, 0, NO_LABEL], [1, 0, 0]]


def test_the_limit_is_on_labels_and_not_on_their_combinations(read):
    sets = [",".join(f"l{bit}" for bit in range(10) if number >> bit & 1) for number in range(1, 700)]
    assert len(read({"a.csv": as_csv(*sets)}, multi_label=True).heads) == 10
    with pytest.raises(InputError, match="the limit is 100"):
        read({"a.csv": as_csv(*(f"l{at}" for at in range(101)))}, multi_label=True)
    with pytest.raises(InputError, match="other than none"):
        read({"a.csv": as_csv("none", "none")}, multi_label=True)


def test_continuous_labels_are_refused_but_half_stars_are_classes(read):
    with pytest.raises(InputError, match="continuous"):
        read({"a.csv": as_csv(*(at / 40 for at in range(40)))})
    assert len(read({"a.csv": as_csv(*(at % 11 / 2 for at in range(33)))}).tasks[0].labels) == 11


def test_an_empty_list_is_no_class_of_a_plain_task_beside_sets(read):
    def lines(*cells):
        return "".join(json.dumps({"text": "a b", "tags": tags, "mood": mood}) + "\n" for tags, mood in cells)

    files = {"a.jsonl": lines((["a", "b"], ["x"])), "b.jsonl": lines((["a"], []), (["b"], ["y"]), (["b"], ["x"]))}
    rows = read(files, labels=["tags", "mood"], multi_label=None)
    assert (rows.tasks[1].labels, rows.targets[:, 2].tolist()) == (["x", "y"], [0, NO_LABEL, 1, 0])
