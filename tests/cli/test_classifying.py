import csv
import io
import json

import pandas as pd
import pytest

import khichdi


@pytest.fixture
def few_steps(monkeypatch):
    monkeypatch.setattr("khichdi.fit.backbones._LEAST_STEPS", 0)


def test_train_ends_with_scores_a_baseline_and_a_report(khichdi_command, tmp_path):
    for text in (khichdi_command.training, (tmp_path / "model/report.html").read_text(encoding="utf-8")):
        assert all(part in text for part in ("Mood: 240 cross-validated rows", "majority baseline", "column"))


def test_the_default_preset_with_dev_and_unlabelled_files(khichdi_command, tmp_path, few_steps):
    (tmp_path / "dev.jsonl").write_text('{"remark": "mast", "MOOD": "Good"}\n{"remark": "idiot", "MOOD": "bad"}\n')
    (tmp_path / "raw.txt").write_text("unheard of\n" * 3)
    assert "2 dev rows" in khichdi_command(
        "train train.csv --label Mood --dev dev.jsonl --unlabelled raw.txt --out model"
    )
    assert "unheard" in khichdi.load("model").model_.ensemble.scorers[-1].groups[0][0].embedder.vocabulary.word_rows
    assert len(list((tmp_path / "model").iterdir())) == 3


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


def test_evaluate_counts_a_new_label_and_reports_the_mistakes(khichdi_command, tmp_path):
    (tmp_path / "test.csv").write_text("remark,mood\nmast,GOOD\nidiot,bad\nidiot <script>,good\nmast,other\nmast,\n")
    tasks = json.loads(khichdi_command("evaluate model test.csv --json --report test.html"))["tasks"]
    assert list(tasks) == ["Mood"]
    assert tasks["Mood"]["confusion"] == [[1, 0, 0], [1, 1, 0], [0, 1, 0]]
    assert tasks["Mood"]["macro_f1"] == pytest.approx((2 / 3 + 1 / 2 + 0) / 3)
    assert tasks["Mood"]["averaged_classes"] == ["bad", "good", "other"]
    assert "idiot &lt;script&gt;" in (tmp_path / "test.html").read_text(encoding="utf-8")
    assert "training had no 'other'" in khichdi_command("evaluate model test.csv")


def test_audit_finds_what_was_planted(khichdi_command, comments, tmp_path):
    text, mood, topic = comments[0]
    with (tmp_path / "train.csv").open("a", encoding="utf-8") as file:
        file.write(f"{text.upper()}!,{mood},{topic}\nmast ভালো अच्छा,bad,film\nsame,good,film\nSame,bad,film\n")
    (tmp_path / "test.txt").write_text(f"something new\n{text}\n", encoding="utf-8")
    findings = json.loads(khichdi_command("audit train.csv --label Mood --test test.txt --json"))
    assert findings["duplicates"]["rows"] == 2
    assert findings["overlap"]["examples"] == [{"text": text, "lines": [2], "training_lines": [2, 242]}]
    assert findings["scripts"]["Bengali + Devanagari + Latin"] == 1
    assert [each["lines"] for each in findings["tasks"]["Mood"]["conflicts"]["examples"]] == [[244, 245]]
    assert findings["tasks"]["Mood"]["suspects"][0]["line"] == 243
    assert "Most likely mislabelled" in khichdi_command("audit train.csv --label Mood --report audit.html")


def test_tune_resumes_and_ends_with_its_best_model(khichdi_command, tmp_path, monkeypatch):
    def tune(options="", **expected):
        monkeypatch.setattr("khichdi.cli.tune.monotonic", lambda: 0)
        monkeypatch.setattr("khichdi.fit.tuning.monotonic", iter(range(0, 10**6, 5)).__next__)
        printed = khichdi_command(
            f"tune train.csv --label topic --preset fast --minutes 1 --out tuned {options}", **expected
        )
        return printed, json.loads((tmp_path / "tuned/khichdi-search.json").read_bytes())["trials"]["linear"]

    (_, first), (printed, second) = tune(), tune()
    assert f"Going on from {len(first)} earlier trials" in printed
    assert 1 < len(first) < len(second)
    assert all(trial in second for trial in first)
    assert {"settings": khichdi.load("tuned").settings, "score": max(trial["score"] for trial in second)} in second
    assert "(seed was 0 and is now 1): give another --out" in tune("--seed 1", fails=True)[0]


def test_tune_with_no_time_saves_the_default_preset_and_notes_a_change_of_preset(khichdi_command, few_steps):
    khichdi_command("tune train.csv --label topic --minutes 0 --out tuned")
    assert khichdi.load("tuned").preset == "default"
    khichdi_command("train train.csv --label topic --settings tuned --out again")
    assert khichdi.load("again").settings == khichdi.load("tuned").settings
    printed = khichdi_command("tune train.csv --label topic --minutes 0 --preset fast --out tuned")
    assert "The preset was default and is now fast" in printed


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train train.csv --out new", "--label"),
        ("train train.csv --label Mood --out .", "no khichdi model"),
        ("train train.csv --label Mood --out train.csv", "is a file"),
        ("train train.csv --label Mood --out train.csv/new", "is a file"),
        ("train train.csv --label Mood --out new --settings cost", "NAME=NUMBER"),
        ("train train.csv --label Mood --out new --settings model", "has the default settings"),
        ("train absent.xlsx --out new", "No such file"),
        ("predict model train.csv --out train.csv", "is the input file"),
        ("predict model train.csv --out model/model.json", "part of the model"),
        ("predict model train.csv --out scored.docx", "must end in"),
        ("predict model train.csv --separator ab", "one character"),
        ("evaluate model train.csv --report scores.json", "ends in .html"),
        ("predict model train.csv train.csv", "give --out a folder"),
        ("predict model train.csv model/train.csv --out .", "would both be written"),
        ("predict model train.csv --shard 0/1 --out .", "is the input file"),
        ("predict model train.csv --shard 2/2 --out .", "counts from 0"),
        ("threshold model train.csv --class bad", "a precision or a recall"),
        ("threshold model train.csv --class bad --precision 90", "such as 0.9"),
        ("threshold model train.csv --class awful --recall 0.9", "choose from bad, good"),
        ("distil model --unlabelled train.csv --out model", "replace the teacher"),
        ("serve model --token=", "the token is empty"),
        ("predict . train.csv", "not a model folder"),
        ("evaluate model train.csv --report train.csv", "is the input file"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(khichdi_command, tmp_path, line, cause):
    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    before, message = files(), khichdi_command(line, fails=True)
    assert cause in message
    assert "\n" not in message
    assert files() == before


def test_a_backbone_trains_from_the_command_line_and_leaves_no_checkpoint(khichdi_command, tiny_checkpoint, tmp_path):
    options = "--sharing soft-trace --loss focal --task-weights 1,2 --rate 0.004 --batch-size 16"
    printed = khichdi_command(
        f"train train.csv --label mood --label topic --backbone {tiny_checkpoint('roberta')} {options} --out tuned"
    )
    assert "Mood: 48 held-out rows" in printed
    assert len(list((tmp_path / "tuned").iterdir())) == 3
    assert "By epoch" in (tmp_path / "tuned/report.html").read_text(encoding="utf-8")
    assert json.loads(khichdi_command("evaluate tuned train.csv --json"))["tasks"]["topic"]["accuracy"] > 0.9


def test_train_takes_what_tune_found(khichdi_command):
    khichdi_command("tune train.csv --label topic --preset fast --minutes 0 --out tuned")
    khichdi_command("train train.csv --label topic --preset fast --settings tuned --settings cost=3 --out again")
    assert khichdi.load("again").settings == khichdi.load("tuned").settings | {"cost": 3}
    assert "dim does not apply" in khichdi_command(
        "train train.csv --label topic --preset fast --settings dim=32 --out m"
    )


def test_the_version_and_a_help_that_puts_a_first_runs_options_on_top(khichdi_command):
    assert khichdi_command("--version") == f"khichdi {khichdi.__version__}\n"
    shown = khichdi_command("train --help")
    assert shown.index("Options:") < shown.index("  --out") < shown.index("Networks:") < shown.index("  --backbone")
