import csv
import io
import json
from datetime import datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from khichdi import InputError
from khichdi.data.columns import text_column
from khichdi.settings import Layout
from khichdi.tables import open_table
from khichdi.tables.writing import write_table

ROWS = [["तू बुरा है, yaar", "bad"], ["NA", "007"], ['say "hi"; ok', "bad"], ["a\u2028b", "null"], ["=1+1", "bad"]]
FORMATS = ["csv", "tsv", "xlsx", "json", "jsonl", "parquet"]


@pytest.fixture
def read(tmp_path):
    def read(content, name="file.csv", labelled=True, **layout):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        with open_table(tmp_path / name, Layout(**layout), names=["text", "label"], labelled=labelled) as table:
            return [table.columns, *(row.cells for row in table.rows)]

    return read


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def is_kept_whole(text):
    return text.strip() and "\ufeff" not in text


CLEAN = as_csv([["text", "label"], *ROWS])


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\r\n", "\r"),
        CLEAN.encode("utf-8-sig"),
        *(CLEAN.encode(each) for each in ("utf-16", "utf-16-le", "utf-16-be")),
        CLEAN.replace("\r\n", "\n\n,\n"),
        CLEAN.replace("\r\n", ",\n"),
        "My export,\nMade on,Monday\n\n" + CLEAN,
        "sep=;\n" + as_csv([["text", "label"], *ROWS], delimiter=";"),
        *(as_csv([["text", "label"], *ROWS], delimiter=each) for each in "\t;|"),
        as_csv([["text", "label"], *ROWS], quoting=csv.QUOTE_ALL).replace('","', '", "'),
        f"```csv\n{CLEAN}```\n",
        f"{CLEAN}```",
        CLEAN.replace("NA,", "text,label\nNA,"),
        CLEAN.replace("NA,", '\ufeff"Text","Label"\nNA,'),
        "| text | label |\n|:--|--:|\n" + "".join(f"| {text} | {label} |\n" for text, label in ROWS) + "```\n",
    ],
    ids=range(19),
)
def test_a_file_as_people_save_it_gives_the_clean_rows(read, content):
    assert read(content) == [["text", "label"], *ROWS]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("line", "rows"),
    [
        ("one\rtwo,a", [["one\rtwo", "a"]]),
        ("a,one\rtwo", [["a", "one\rtwo"]]),
        ('one\rtwo,"a"', [["one\rtwo", "a"]]),
        ('"one,\rtwo",a', [["one,\rtwo", "a"]]),
        ('one,a\r"two, three",b', [["one", "a"], ["two, three", "b"]]),
    ],
)
def test_a_stray_carriage_return_splits_no_row(read, line, rows, line_end):
    assert read(line_end.join(["text,label", "x,a", line, "y,b", ""]))[1:] == [["x", "a"], *rows, ["y", "b"]]


@pytest.mark.parametrize("line", ["{}", "__label__a {}", '{{"text": "{}"}}'])
def test_a_stray_carriage_return_splits_no_line(read, line):
    texts = ["one", "two\rthree", "four"]
    content = "".join(line.format(text) + "\n" for text in texts)
    assert [row[0] for row in read(content, "file.txt", labelled=False)[1:]] == texts


def test_an_old_macs_file_may_quote_many_line_feeds(read):
    assert read('text,label\r"' + "la\n" * 9 + '",a\rok,b\r')[1:] == [["la\n" * 9, "a"], ["ok", "b"]]


def test_a_windows_file_in_latin_letters_needs_its_encoding_named(read):
    content = "text,label\ncafé “ok” yaar,good\n".encode("cp1252")
    with pytest.raises(InputError, match=r"line 2: .*save it as UTF-8.*--encoding"):
        read(content)
    assert read(content, encoding="cp1252")[1] == ["café “ok” yaar", "good"]


def test_any_other_encoding_can_be_named(read):
    assert read("text,label\nплохо,bad\n".encode("cp1251"), encoding="cp1251")[1] == ["плохо", "bad"]


def test_a_file_longer_than_the_sample_that_finds_its_encoding(read):
    for encoding in ("utf-8", "utf-16"):
        assert read(("text\n" + "😊த😊\n" * 150_000).encode(encoding), labelled=False)[-1] == ["😊த😊"]


@pytest.mark.parametrize("form", FORMATS)
@given(
    st.lists(
        st.tuples(st.text(min_size=1, max_size=8).filter(is_kept_whole), st.sampled_from("ab")), min_size=1, max_size=4
    )
)
def test_what_is_written_is_read_back(read, tmp_path, form, rows):
    rows = list(map(list, rows))
    write_table(tmp_path / f"file.{form}", ["text", "label"], [rows])
    assert read(None, f"file.{form}", quotes="standard") == [["text", "label"], *rows]


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table"])
def test_json_as_pandas_writes_it(read, orient):
    content = pd.DataFrame(ROWS, columns=["text", "label"]).to_json(orient=orient)
    assert [row[-2:] for row in read(content, "file.json")] == [["text", "label"], *ROWS]


def test_json_lines_may_gain_a_key_late_and_go_by_any_name(read):
    lines = [{"text": "a"}] * 600 + [{"label": 1, "Text": "b"}]
    for name in ("file.jsonl", "file.json", "file.txt"):
        assert read("\n".join(map(json.dumps, lines)), name)[-2:] == [["a", None], ["b", 1]]


def test_fasttext_lines(read):
    assert read("__label__a one, two\nthree __label__b\n", "file.txt") == [
        ["text", "label"],
        ["one, two", "a"],
        ["three", "b"],
    ]
    assert read("__label__b __label__a one\n", "file.txt")[1] == ["one", ["b", "a"]]


@pytest.mark.parametrize(
    ("name", "header"), [("file.csv", "text\n"), ("file.tsv", "text\n"), ("file.txt", "text\n"), ("file.txt", "")]
)
@pytest.mark.parametrize("mark", ",;|")
def test_one_column_is_never_split_on_a_guess(read, name, header, mark):
    texts = [f"hello{mark} world {number}" for number in range(30)]
    assert read(header + "\n".join(texts), name, labelled=False) == [["text"], *([text] for text in texts)]


def test_an_empty_text_keeps_its_row(read):
    assert read("a\n\nb\n", "file.txt", labelled=False)[1:] == [["a"], [""], ["b"]]
    assert read('text\na\n""\nb\n', labelled=False)[1:] == [["a"], [""], ["b"]]


def test_a_header_is_told_from_data_by_its_labels(read):
    body = "".join(f"comment number {number},{'ab'[number % 2]}\n" for number in range(9))
    assert read(body)[:2] == [["1", "2"], ["comment number 0", "a"]]
    assert read("टिप्पणी,वर्ग\n" + body)[:2] == [["टिप्पणी", "वर्ग"], ["comment number 0", "a"]]
    assert read("टिप्पणी,वर्ग\n" + body, header=False)[1] == ["टिप्पणी", "वर्ग"]


@pytest.mark.parametrize(("name", "mark"), [("file.tsv", "\t"), ("file.csv", "\t"), ("file.csv", "|")])
def test_stray_quotes_never_merge_rows_in_silence(read, name, mark):
    rows = [["text", "label"], ["one", "a"], ["two", "a"], ['"opens', "a"], ["between", "b"], ['closes"', "a"]]
    content = "\n".join(map(mark.join, rows))
    with pytest.raises(InputError, match=r"lines 4 to 6.*--quotes"):
        read(content, name)
    assert read(content, name, quotes="literal") == rows
    assert len(read(content, name, quotes="standard")) == 4


def test_quotes_that_can_mean_only_one_thing(read):
    assert read('text,label\n"one, two\nthree",a\n')[1:] == [["one, two\nthree", "a"]]
    assert read('text\tlabel\n"one\ntwo"\ta\n', "file.tsv")[1:] == [["one\ntwo", "a"]]
    assert read('text\tlabel\n"hi" he said\ta\n"open\tb\t\n', "file.tsv")[1:] == [['"hi" he said', "a"], ['"open', "b"]]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("file.csv", "", "is empty"),
        ("file.csv", "text,label\nok,a\nhello, world,b\n", "line 3: 3 cells"),
        ("file.csv", 'text,label\nok,a\n"cut off', "line 3: a quoted cell"),
        ("file.csv", "text,label\nok,a\nlabel,text\nb,fine\n", "line 3: the header comes again in another order"),
        ("file.jsonl", '{"text": "a"}\n{"text": \n', "line 2: not valid JSON"),
        ("file.xlsx", "text,label\n", "not an xlsx"),
        ("file.parquet", "text,label\n", "not a Parquet"),
        ("file.xls", "", "save it as xlsx"),
    ],
)
def test_a_broken_file_is_named_with_its_line(read, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content, name)


def test_the_sheet_with_the_table_is_found(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for row in [["A title"], [], ["Text", "Label"], ["ok", 1]]:
        (book["data"] if "data" in book else book.create_sheet("data")).append(row)
    book.save(tmp_path / "file.xlsx")
    assert read(None, "file.xlsx") == [["Text", "Label"], ["ok", 1]]
    book.copy_worksheet(book["data"])
    book.save(tmp_path / "file.xlsx")
    with pytest.raises(InputError, match="--sheet"):
        read(None, "file.xlsx")


def test_a_workbook_holds_text_as_text(tmp_path):
    cells = ["=1+1", "+1", "-1", "@a", "#N/A", 0.5, datetime(2020, 1, 2), 2**60 + 1]
    write_table(tmp_path / "file.xlsx", ["=name"] * len(cells), [[cells]])
    header, row = openpyxl.load_workbook(tmp_path / "file.xlsx").active.rows
    assert [cell.value for cell in row] == [*cells[:-1], str(cells[-1])]
    assert {cell.data_type for cell in header + row[:5]} == {"s"}


def test_standard_input_is_read_as_it_is_needed(monkeypatch):
    stream = io.BytesIO(b"a comment\n" * 1_000_000)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(stream))
    with open_table(Path("-")) as table:
        assert next(table.rows).cells == ["a comment"]
        assert stream.tell() < 2_000_000


@pytest.mark.parametrize("name", ["file.txt", "file.csv"])
@pytest.mark.parametrize("odd", ["like, comment, share", "review"])
def test_a_comment_with_a_usual_name_in_it_is_no_header(read, name, odd):
    texts = ["super movie", "bad one", odd, "nice movie"]
    assert read("\n".join(texts), name, labelled=False)[1:] == [[text] for text in texts]


def test_a_label_with_a_usual_name_is_no_header(read):
    assert len(read("good one,comment\nbuy now,spam\n" * 3)) == 1 + 6


@pytest.mark.parametrize("table", ["id,text\n1,good one\n2,bad one\n", "text\ngood one\nbad one\n"])
@pytest.mark.parametrize("title", ["Comments\n\n", 'My export\n""\n', "# Made: today\n# By: us\n"])
def test_a_title_over_an_unlabelled_table(read, title, table):
    assert read(title + table, labelled=False) == read(table, labelled=False)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("file.tsv", 'text\tlabel\n"wow\ta\nno label yet\nnice"\ta\n'),
        ("file.csv", 'id,text,label\n1,x,a\n2,y,a\n3,"wow,a\n4,nice,b"\n'),
        ("file.txt", 'text\n"one\ntwo"\n'),
    ],
)
def test_stray_quotes_round_ragged_rows_are_named(read, name, content):
    with pytest.raises(InputError, match="--quotes"):
        read(content, name, labelled=False)


@pytest.mark.parametrize(("text", "notes"), [("mast,pos\nok,pos\nbura", 1), ("mast\nbura", 0), ("mast, yaar\nbura", 0)])
@pytest.mark.parametrize("rows_before", [1, 600])
def test_stray_quotes_that_form_valid_csv_are_noted_once(tmp_path, text, notes, rows_before):
    (path := tmp_path / "file.csv").write_text("text,label\n" + "ok,pos\n" * rows_before + f'"{text}",neg\n' * 2)
    with open_table(path) as table:
        assert len(list(table.rows)) == rows_before + 2
        assert sum("--quotes literal" in note for note in table.notes) == notes


PIECES = ["tu", "#Match2025", "none", "7", ",", ", ", ";", "\t", '"', "\n", "\n" * 9, "\r\n", "```", "|"]
COMMENTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip)


@settings(max_examples=100)
@given(st.lists(COMMENTS, min_size=1, max_size=5), st.permutations(["id", "text", "label"]), st.sampled_from(",;"))
def test_valid_csv_with_rows_of_one_width_needs_no_option(read, texts, columns, separator):
    records = [{"id": str(number), "text": text, "label": "none"} for number, text in enumerate(texts)]
    rows = [columns, *([record[column] for column in columns] for record in records)]
    assert read(as_csv(rows, delimiter=separator)) == rows


def test_a_two_line_comment_beside_a_list_of_labels(read):
    content = 'id,text,labels\n1,mast,none\n2,"tu harami hai\n#Match2025","rude,personal"\n3,badhiya,none'
    assert [row[1] for row in read(content)[1:]] == ["mast", "tu harami hai\n#Match2025", "badhiya"]


def test_a_quote_that_never_closes_in_a_whole_row_is_a_plain_character(read):
    assert read('text,label\n"open,a\nok,b\n')[1:] == [['"open', "a"], ["ok", "b"]]
    with pytest.raises(InputError, match="line 3: a quoted cell"):
        read('text,label\nok,a\n"one, two\nthree, fo')


@pytest.mark.parametrize("header", ["text", "id,text", "संख्या,टिप्पणी"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_joined_files_have_one_header(read, header, encoding):
    rows = [[str(number), f"comment {number}"][-len(header.split(",")) :] for number in range(6)]
    files = [as_csv([header.split(","), *rows[at : at + 2]]).encode(encoding) for at in (0, 2, 4)]
    assert read(b"".join(files), labelled=False) == [header.split(","), *rows]


def test_a_header_that_cat_glued_to_a_row_does_not_make_a_title_of_the_rows_above(read):
    with pytest.raises(InputError, match="line 3: 3 cells under 2 columns"):
        read("id,text\n1,mast\n2,bura" + "id,text\n3,ok\n4,theek\n", labelled=False)


@pytest.mark.parametrize("name", ["file.csv", "file.txt", "file.md"])
def test_the_fences_round_one_column_are_no_rows(read, name):
    assert read("```\ntext\nmast\nbura\n```\n", name, labelled=False) == [["text"], ["mast"], ["bura"]]
    assert read("text\n```\nbura\n```\n", name, labelled=False) == [["text"], ["```"], ["bura"]]


@pytest.mark.parametrize("name", ["file.csv", "file.tsv", "file.txt"])
@pytest.mark.parametrize("texts", [["mast", "text", "ok"], ["mast", "bura", "text", "ok"], ["mast", *["ok"] * 5]])
def test_one_column_with_no_header_keeps_every_row(read, name, texts):
    assert read("\n".join(texts), name, labelled=False)[1:] == [[text] for text in texts]


def test_json_columns_with_named_rows(read):
    assert read(pd.DataFrame(ROWS, list("vwxyz"), ["text", "label"]).to_json(), "file.json")[1:] == ROWS


@pytest.mark.parametrize(
    ("name", "given", "notes"), [("Mood", None, 1), ("label", None, 1), ("Mood", "Mood", 0), ("body", None, 0)]
)
def test_a_lone_column_of_labels_gets_a_note(tmp_path, name, given, notes):
    (tmp_path / "a.csv").write_text(f"{name}\ngood\nbad\n")
    with open_table(tmp_path / "a.csv", names=["mood"]) as table:
        assert text_column(table, given, tasks=["mood"]) == 0
        assert ["is named like labels" in each for each in table.notes] == [True] * notes
