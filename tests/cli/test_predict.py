import csv
import gzip
import io
import json

import pandas as pd
import pytest

import khichdi
from khichdi.cli import main

RECORDS = [
    {"id": 1, "Remark": "mast", "seen": True, "user": {"name": "x", "tags": [1.5, None]}},
    *[{"Remark": "idiot"}] * 600,
    {"Remark": "mast", "late": {"a": False}},
]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
GOOD_JSON, CUT_HINDI = b'{"text": "mast"}\n', '{"text": "बुरा'.encode()[:-1] + b"\n"


def table(printed):
    return pd.read_csv(io.StringIO(printed), keep_default_na=False)


@pytest.fixture
def pipe(khichdi_command, invoke, monkeypatch):
    def run(content, options=""):
        given = content.encode() if isinstance(content, str) else content
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(given)))
        return invoke(main, "predict", "model", *options.split())

    return run


def test_predict_gives_back_every_cell_and_the_estimators_answers(khichdi_command, tmp_path):
    rows = [["id", "text", "Remark"], ["007", "x", " mast, khana\n"], ["NA", "y", ""], ["1.50", "z", "=idiot goal"]]
    with (tmp_path / "new.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    scored = list(csv.reader(io.StringIO(khichdi_command("predict model new.csv --all-probs"), newline="")))
    assert [row[:3] for row in scored] == rows
    assert scored[0][3:8] == ["Mood_pred", "Mood_prob", "Mood_prob_bad", "Mood_prob_good", "topic_pred"]
    expected = khichdi.load("model").predict_proba([row[2] for row in rows[1:]])["Mood"]
    assert [float(row[6]) for row in scored[1:]] == pytest.approx(expected[:, 1], abs=1e-5)
    assert (scored[1][3], scored[1][4], scored[3][7]) == ("good", scored[1][6], "sport")


@pytest.mark.parametrize("form", ["xlsx", "parquet"])
def test_predict_keeps_the_types_of_a_typed_file(khichdi_command, form):
    frame = pd.DataFrame({"id": [1, 2], "when": pd.to_datetime(["2020-01-02"] * 2), "Remark": ["mast", "idiot"]})
    write, read = (frame.to_excel, pd.read_excel) if form == "xlsx" else (frame.to_parquet, pd.read_parquet)
    write(f"new.{form}", index=False)
    khichdi_command(f"predict model new.{form} --out scored.{form}")
    pd.testing.assert_frame_equal(read(f"scored.{form}")[frame.columns], read(f"new.{form}"))
    assert read(f"scored.{form}").Mood_pred.tolist() == ["good", "bad"]


def test_predict_reads_lines_from_standard_input(khichdi_command, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("mast, yaar\n\nबुरा, yaar\n".encode())))
    _, *rows = csv.reader(io.StringIO(khichdi_command("predict model")))
    assert [row[0] for row in rows] == ["mast, yaar", "", "बुरा, yaar"]
    assert (rows[0][1], rows[2][1]) == ("good", "bad")


def test_the_commands_open_a_recipes_model(khichdi_command, fixtures):
    khichdi_command(f"predict {fixtures / 'word-model-v1'} train.csv --out scored.csv")
    scored = pd.read_csv("scored.csv")
    assert scored.label_prob.tolist() == pytest.approx(
        khichdi.load(fixtures / "word-model-v1").predict_proba(scored.Remark).max(1), abs=1e-5
    )


def test_shards_do_each_file_once_whatever_the_order(khichdi_command, tmp_path):
    for name in "abc":
        (tmp_path / f"{name}.txt").write_text(f"mast {name}\nidiot {name}\n")
    khichdi_command("predict model a.txt b.txt c.txt --shard 0/2 --out scored")
    assert sorted(path.name for path in (tmp_path / "scored").iterdir()) == ["a.txt.csv", "c.txt.csv"]
    khichdi_command("predict model c.txt a.txt b.txt --shard 1/2 --out scored")
    for name in "abc":
        assert table(khichdi_command(f"predict model {name}.txt")).equals(pd.read_csv(f"scored/{name}.txt.csv"))


def test_predict_explains_and_marks_what_it_does_not_know(khichdi_command, tmp_path):
    (tmp_path / "new.txt").write_text("kal 😀 IDIOT goal\n你好世界\n", encoding="utf-8")
    scored = table(khichdi_command("predict model new.txt --explain --review"))
    assert scored.Mood_review.tolist() == ["", "unknown"]
    first = [json.loads(scored[f"{task}_reasons"][0])[0] for task in ("Mood", "topic")]
    assert [(reason["word"], reason["start"], reason["end"]) for reason in first] == [
        ("IDIOT", 6, 11),
        ("goal", 12, 16),
    ]


def test_records_come_back_as_they_came_though_their_keys_change(pipe):
    scored = [json.loads(line) for line in pipe(LINES, "--out-format jsonl")[1].splitlines()]
    assert [dict(list(record.items())[:-4]) for record in scored] == RECORDS
    assert (scored[-1]["Mood_pred"], type(scored[-1]["Mood_prob"])) == ("good", float)
    code, printed, notes = pipe(LINES)
    assert (code, len(printed.splitlines())) == (0, 1 + len(RECORDS))
    assert printed.startswith("id,Remark,seen,user,Mood_pred")
    assert "'late'" in notes


def test_a_file_named_jsonl_has_every_key_in_every_record(pipe, tmp_path):
    pipe(LINES, "--out scored.jsonl")
    last = json.loads((tmp_path / "scored.jsonl").read_text().splitlines()[-1])
    assert (last["seen"], last["late"]) == (None, {"a": False})


def test_a_submission_in_one_command(pipe):
    assert pipe(LINES, "--columns user.name,mood_pred,id --out-format tsv")[1].startswith(
        "user.name\tMood_pred\tid\nx\tgood\t1\n"
    )
    assert pipe('id,text\n007,"mast\rok"\n', "--columns 1,Mood_pred,text --no-out-header")[1] == '007,good,"mast\rok"\n'
    assert pipe(LINES, "--columns seen --out-format jsonl")[1].startswith('{"seen": true}\n{"seen": null}\n')
    assert pipe("", "--columns id,Mood_pred")[:2] == (0, "id,Mood_pred\n")
    assert "The new columns are Mood_pred" in pipe(LINES, "--columns label_pred")[0]


@pytest.mark.parametrize("options", ["", "--out-format csv"])
def test_plain_text_is_never_written_under_a_compressed_name(pipe, tmp_path, options):
    assert "compress standard output" in pipe("mast\n", f"--out scored.csv.gz {options}")[0]
    assert not (tmp_path / "scored.csv.gz").exists()


def test_a_nested_text_gets_a_column_of_its_own(pipe):
    printed = pipe('{"items": [{"id": "a", "snippet": {"textOriginal": "idiot"}}]}')[1]
    assert printed.startswith("id,snippet,snippet.textOriginal,Mood_pred")
    assert ",idiot,bad," in printed


@pytest.mark.parametrize(
    ("head", "good", "broken"),
    [
        (GOOD_JSON, GOOD_JSON, b'{"text": "cu\n'),
        (GOOD_JSON, GOOD_JSON, b"42\n"),
        (GOOD_JSON, GOOD_JSON, b'{"text": {"a": 1}}\n'),
        ('{"text": "अच्छा"}\n'.encode(), GOOD_JSON, CUT_HINDI),
        ("id,text\n1,अच्छा\n".encode(), b"2,mast\n", b"3,\xe0\xa4\n"),
        (b"id,text\n1,mast\n", b"2,mast\n", b"3,one,two\n"),
        (b"id,text\n1,mast\n", b'2,"mast, yaar"\n', b'3,"cut, o\n'),
    ],
    ids=range(7),
)
@pytest.mark.parametrize("file", ["", "rows.txt"])
def test_a_broken_line_stops_the_run_or_is_set_aside(pipe, tmp_path, head, good, broken, file):
    (tmp_path / "rows.txt").write_bytes(content := head + good * 5 + broken + good * 600 + broken + good)
    assert "--skip-bad" in pipe(content, file)[0]
    code, printed, notes = pipe(content, f"{file} --skip-bad --columns Mood_pred --no-out-header")
    assert (code, printed) == (0, "good\n" * 607)
    assert (tmp_path / f"{file or 'stdin'}.skipped").read_bytes() == broken * 2
    assert "Skipped 2 broken lines" in notes


def test_a_stream_may_start_in_the_middle_of_a_line(pipe, tmp_path):
    assert pipe(LINES[9:], "--skip-bad --skipped odd.txt --columns Remark --no-out-header")[1].count("\n") == 601
    assert (tmp_path / "odd.txt").read_text() == LINES[9:].partition("\n")[0] + "\n"


def test_several_compressed_files_into_a_folder(khichdi_command, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.jsonl.gz").write_bytes(gzip.compress(GOOD_JSON * 2 + b"{\n" * (name == "b")))
    khichdi_command("predict model a.jsonl.gz b.jsonl.gz --out scored --out-format tsv --skip-bad")
    assert sorted(path.name for path in (tmp_path / "scored").iterdir()) == ["a.tsv", "b.tsv", "b.tsv.skipped"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--out a.xlsx --out-format csv", "change one"),
        ("--out-format jsonl --no-out-header", "no header row"),
        ("--skipped a.txt", "needs --skip-bad"),
        ("--skip-bad --skipped train.csv", "is the input file"),
        ("--skip-bad --encoding ascii --format json", "not text"),
    ],
)
def test_options_that_do_not_fit_together(khichdi_command, options, cause):
    assert cause in khichdi_command(f"predict model train.csv {options}", fails=True)


@pytest.mark.parametrize("options", ["--all-probs --review", "--skip-bad --out-format jsonl"])
def test_a_second_process_changes_no_row_and_no_message(khichdi_command, invoke, monkeypatch, tmp_path, options):
    rows = [f'{at},"{["mast, movie", "idiot", "плохо", "f**k"][at % 4]}"\n' for at in range(75)]
    (tmp_path / "rows.csv").write_text("".join(["id,Remark\n", *rows * 8, "1,2,3\n", *rows]), encoding="utf-8")
    monkeypatch.setattr("khichdi.data.texts.BATCH_TEXTS", 70)
    results = []
    for threads in (1, 2):
        monkeypatch.setattr("khichdi.runtime.second_process.most_threads", lambda threads=threads: threads)
        results.append(invoke(main, "predict", "model", "rows.csv", *options.split()))
    assert results[0] == results[1]
    assert len(results[0][1].splitlines()) == (675 if "skip" in options else 1 + 8 * 70)


def test_predict_joins_the_labels_and_gives_each_its_probability(label_sets, khichdi_command):
    assert "topic, so it stays a task with one" in label_sets.attrs["printed"]
    scored = pd.read_csv(io.StringIO(khichdi_command("predict several sets.csv --all-probs --explain")))
    assert scored.tags_pred.tolist() == label_sets.tags.replace("rude,film", "film,rude").tolist()
    assert scored.topic_pred.tolist() == label_sets.topic.tolist()
    by_label = scored[["tags_prob_film", "tags_prob_rude"]]
    assert scored.tags_prob.to_numpy() == pytest.approx(
        by_label.where(by_label > 0.5, 1 - by_label).prod(axis=1), abs=1e-5
    )
    for answer, reasons in zip(scored.tags_pred, scored.tags_reasons.map(json.loads), strict=True):
        assert {reason["label"] for reason in reasons} == set(answer.split(",")) - {"none"}
