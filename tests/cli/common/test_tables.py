"""What every command reads alike: several sources, damaged text, and cells marked against formulas."""

import csv
import io
import json
import re
from pathlib import Path

import pandas as pd
import pytest

import khichdi
from khichdi import load
from khichdi.cli import main
from khichdi.data.merging import training_rows
from khichdi.data.sources import sources_of
from khichdi.settings import Layout

ROWS = [("=mast", "good"), ("@asha idiot", "bad"), ("'=idiot", "bad"), ("- mast", "good")]
SOURCES = """
[[source]]
path = "a.csv"
map = { 0 = "bad", 1 = "good" }

[[source]]
name = "second"
path = "b.csv"
test = "held.csv"
text = "post"
label = "abuse"
map = { 0 = "good", 1 = "bad" }
"""


def garbled(text):
    return text.encode().decode("latin-1")


@pytest.fixture(params=["csv", "jsonl"])
def labelled(request, khichdi_command):
    Path("test.csv").write_text("Remark,Mood\n" + "".join(f"{text},{label}\n" for text, label in ROWS))
    Path("test.jsonl").write_text("".join(json.dumps({"Remark": text, "Mood": label}) + "\n" for text, label in ROWS))
    return f"test.{request.param}"


def write(path, header, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])


@pytest.fixture
def command(khichdi_command, comments, tmp_path):
    """0 is bad in a.csv, and good in b.csv and held.csv."""
    write(tmp_path / "a.csv", ["text", "label"], [(text, int(mood == "good")) for text, mood, _ in comments[:100]])
    for name, rows in [("b.csv", comments[100:200]), ("held.csv", comments[200:])]:
        write(tmp_path / name, ["abuse", "post"], [(float(mood == "bad"), text) for text, mood, _ in rows])
    (tmp_path / "sources.toml").write_text(SOURCES)
    return khichdi_command


def test_mojibake_is_repaired_and_kept_as_written_unless_one_says_no(khichdi_command, invoke):
    texts = [garbled("अच्छा अच्छा"), garbled("बुरा बुरा"), "mast movie"]
    pd.DataFrame({"Remark": texts, "Mood": ["good", "bad", "good"]}).to_csv("new.csv", index=False)
    for command in ("predict", "evaluate"):
        last = invoke(main, command, "model", "new.csv", "--no-repair")[2].splitlines()[-1]
        assert last.startswith("The answer is a guess for 2 of 3 rows: 2 with mojibake")
        assert "--no-repair" in last
        assert "guess" not in invoke(main, command, "model", "new.csv")[2]
    marked = pd.read_csv(io.StringIO(khichdi_command("predict model new.csv --review --no-repair")))
    assert marked.Mood_review.fillna("").tolist() == ["unknown", "unknown", ""]
    mended = pd.read_csv(io.StringIO(khichdi_command("predict model new.csv --review")))
    assert (mended.Remark.tolist(), mended.Mood_pred.tolist()) == (texts, ["good", "bad", "good"])
    assert mended.Mood_review.isna().all()


def test_train_and_embed_repair_too(khichdi_command):
    frame = pd.read_csv("train.csv")
    frame.assign(Remark=frame.Remark.map(garbled)).to_csv("garbled.csv", index=False)
    khichdi_command("train garbled.csv --label mood --label topic --preset fast --out mended")
    assert khichdi_command("predict mended train.csv") == khichdi_command("predict model train.csv")
    khichdi_command("embed garbled.csv --dim 4 --epochs 1 --out words.vec")
    assert "बुरा" in Path("words.vec").read_text("utf-8")
    khichdi_command("embed garbled.csv --no-repair --dim 4 --epochs 1 --out raw.vec")
    assert "बुरा" not in Path("raw.vec").read_text("utf-8")
    khichdi_command("train garbled.csv --label mood --preset fast --no-repair --out raw")
    assert not load("raw").model_.ensemble.quickest.knows(["बुरा"])[0]


def test_marked_predictions_match_their_originals(khichdi_command, labelled):
    khichdi_command(f"predict model {labelled} --out scored.csv")
    header, *lines = Path("scored.csv").read_text().splitlines()
    assert [line.split(",")[0] for line in lines] == ["'=mast", "'@asha idiot", "'=idiot", "'- mast"]
    Path("scored.csv").write_text("\n".join([header, *reversed(lines)]))
    scores = khichdi_command(f"evaluate scored.csv {labelled} --label Mood --json")
    assert '"accuracy": 1.0' in scores


@pytest.mark.parametrize(("option", "mark"), [("", "'"), ("--raw-cells", "")])
def test_skipped_lines_are_marked_too(khichdi_command, option, mark):
    Path("a.csv").write_text("id,Remark\n1,=mast\n2,ok\n3,=1+1,extra\n")
    khichdi_command(f"predict model a.csv --out b.csv --skip-bad --skipped c.csv {option}")
    assert Path("b.csv").read_text().splitlines()[1].startswith(f"1,{mark}=mast,")
    assert Path("c.csv").read_text() == f"3,{mark}=1+1,extra\n"


def test_a_toml_file_gives_each_source_its_columns_and_map(command, tmp_path):
    printed = command("train sources.toml --preset fast --out both")
    assert "second" in printed
    assert re.search(">second<.*>100<.*>1.0000<", (tmp_path / "both/report.html").read_text(encoding="utf-8"))
    assert khichdi.load("both").classes_.tolist() == ["bad", "good"]
    sources = json.loads(command("evaluate both sources.toml --json"))["tasks"]["label"]["sources"]
    assert {name: (source["rows"], source["macro_f1"]) for name, source in sources.items()} == {
        "a.csv": (100, 1),
        "second": (40, 1),
    }


def test_files_with_their_own_columns_are_one_task(command):
    printed = command("train a.csv b.csv --preset fast --out both")
    assert all(part in printed for part in ("label: 200 cross-validated rows", "map it in a TOML file"))
    printed = command("train train.csv a.csv --label mood --map 0=Bad --map 1=good --map 2=x --preset fast --out both")
    assert all(part in printed for part in ("'bad' and 'Bad' are one class", "No row has '2'"))
    assert khichdi.load("both").classes_.tolist() == ["bad", "good"]
    assert "shares no label" in command("train train.csv a.csv --label mood --preset fast --out both")


def test_a_source_may_lack_a_task(command, tmp_path):
    (tmp_path / "tasks.toml").write_text(
        "[[source]]\npath = 'train.csv'\nlabel = ['Mood', 'topic']\n"
        "[[source]]\npath = 'a.csv'\nlabel = { mood = 2 }\nmap = { 0 = 'bad', 1 = 'good' }"
    )
    rows = training_rows(sources_of([tmp_path / "tasks.toml"], "train", Layout()))
    assert [(task.name, rows.counts(at).sum()) for at, task in enumerate(rows.tasks)] == [("Mood", 340), ("topic", 240)]


def test_evaluate_refuses_a_file_with_other_labels_until_they_are_mapped(command):
    command("train a.csv --preset fast --out first")
    assert "--map OLD=NEW" in command("evaluate first train.csv --label Mood", fails=True)
    assert "--map" in command("evaluate first train.csv", fails=True)
    for options in ("train.csv --map bad=0 --map GOOD=1", "b.csv --map 0=1 --map 1=0", "b.csv --map 0=1 --map 1="):
        assert json.loads(command(f"evaluate first {options} --json"))["tasks"]["label"]["accuracy"] == 1


def test_audit_says_which_source_a_row_is_in(command, comments, tmp_path):
    write(tmp_path / "c.csv", ["comment", "class"], [(comments[1][0], int(comments[1][1] == "bad"))])
    findings = json.loads(command("audit a.csv c.csv --json"))
    conflict = findings["tasks"]["label"]["conflicts"]["examples"][0]
    assert (conflict["sources"], conflict["lines"]) == (["a.csv", "c.csv"], [3, 2])
    assert findings["sources"]["c.csv"]["rows"] == 1
    assert "a.csv 3, c.csv 2" in command("audit a.csv c.csv")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"a.csv"', "a.csv", "not valid TOML"),
        ("[[source]]", "[[file]]", "[[source]]"),
        ("text =", "txt =", "source 2: there is no key 'txt'"),
        ('0 = "bad"', '0.5 = "bad"', "map cannot be"),
        ('path = "a.csv"', "", "give it a path"),
        ("a.csv", "sources.toml", "cannot list another"),
        ('"second"', '"a.csv"', "given twice"),
        ('text = "post"', 'format = "doc"', "format must be one of"),
    ],
)
def test_a_wrong_toml_file_gets_one_line(command, tmp_path, old, new, cause):
    (tmp_path / "sources.toml").write_text(SOURCES.replace(old, new))
    assert cause in command("train sources.toml --out both", fails=True)


def test_a_public_set_gives_each_command_its_own_part(command, comments, tmp_path, monkeypatch):
    assert "run `khichdi data fetch macd_hi`" in command("train macd_hi --out m", fails=True)
    for part, rows in [("train", comments[:150]), ("val", comments[150:200]), ("test", comments[200:])]:
        cells = [(int(mood == "good"), text) for text, mood, _ in rows]
        write(tmp_path / f"sets/macd_hi/hindi_{part}.csv", ["label", "text"], cells)
    printed = command("train macd_hi --dev macd_hi --data sets --preset fast --out m")
    assert all(part in printed for part in ("on 150 rows", "50 dev rows", "Research only"))
    assert khichdi.load("m").predict(["idiot", "mast"]).tolist() == ["HOF", "NOT"]
    assert json.loads(command("evaluate m macd_hi --data sets --json"))["rows"] == 40
    assert command("predict m macd_hi --data sets").count("\n") == 41
    monkeypatch.setenv("KHICHDI_DATA", "sets")
    assert "from 750 words" in command("embed macd_hi --dim 4 --epochs 1 --out vectors.txt")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train hinglid --out m", "khichdi lid"),
        ("lid train hinglid --out m", "data fetch hinglid"),
        ("train dravidian:telugu --out m", "dravidian:tamil"),
        ("train a.csv b.csv --label hate --out m", "none of a.csv, b.csv has a column 'hate'"),
        ("train a.csv --map 0 --out m", "OLD=NEW"),
        ("train a.csv --map 0=a,1=b --out m", "repeat --map"),
        ("train a.csv --map 0=a --map 0.0=b --out m", "mapped twice"),
    ],
)
def test_a_wrong_source_gets_one_line(command, line, cause):
    assert cause in command(line, fails=True)
