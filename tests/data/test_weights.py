import pytest

from khichdi import InputError


def test_weights_as_people_write_them(read):
    rows = read({"a.csv": "text;mood;w\na b;x;0,5\nb c;gone;0\nc d;y; 2 \nd e;;\ne f;x;1e1\n"}, weight="w")
    assert (rows.weights.tolist(), rows.lines, rows.tasks[0].labels) == ([0.5, 2, 1, 10], [2, 4, 5, 6], ["x", "y"])


@pytest.mark.parametrize("cell", ["-1", "nan", "inf", "high", "", "1,000"])
def test_a_bad_weight_is_named_with_its_line(cell, read):
    with pytest.raises(InputError, match="line 3: the weight is"):
        read({"a.csv": f'text,label,w\na b,x,1\nb c,y,"{cell}"\n'}, weight="w")


def test_a_source_without_the_column_has_weights_of_one(read):
    files = {"a.csv": "text,label,w\na b,x,3\n", "b.csv": "text,label\nb c,y\n"}
    assert read(files, weight="w").weights.tolist() == [3, 1]
    listing = "[[source]]\npath = 'b.csv'\n[[source]]\npath = 'a.csv'\nweight = 'w'\n"
    assert read(files | {"s.toml": listing}).weights.tolist() == [1, 3]
    with pytest.raises(InputError, match="see --weight"):
        read(files, weight="count")
