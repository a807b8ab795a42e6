import json
from pathlib import Path

import pytest

import khichdi
from khichdi.cli import main
from khichdi.ready import folder_of
from khichdi.serving.service import Service

FOLDER = folder_of("ready:abuse")


@pytest.fixture(autouse=True)
def rows(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    lines = (f"kamine {n},abusive\nshukriya {n},not-abusive\n" for n in range(30))
    Path("rows.csv").write_text("text,abuse\n" + "".join(lines))
    before = {path: path.stat().st_mtime_ns for path in [FOLDER, *FOLDER.iterdir()]}
    yield
    assert {path: path.stat().st_mtime_ns for path in [FOLDER, *FOLDER.iterdir()]} == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict ready:abusive rows.csv", "there is no ready model ready:abusive: choose from ready:abuse"),
        ("predict ready:../ready/abuse rows.csv", "there is no ready model"),
        ("card rows.csv", "has no card"),
        ("lid tag ready:abuse rows.csv", "ready:abuse holds a classifier"),
        ("threshold ready:abuse rows.csv --class abusive --recall 0.5", "add --out DIR"),
        ("threshold FOLDER --remove", "add --out DIR"),
        ("train rows.csv --preset fast --out ready:abuse", "never change"),
        ("train rows.csv --preset fast --out FOLDER", "never change"),
        ("evaluate ready:abuse rows.csv --report FOLDER/report.html", "never change"),
        ("predict ready:abuse rows.csv --out FOLDER/rows.csv", "never change"),
    ],
)
def test_a_mistake_gets_its_mend(invoke, line, message):
    assert message in invoke(main, *(each.replace("FOLDER", str(FOLDER)) for each in line.split()))[0]


def test_a_threshold_is_saved_in_a_copy(invoke):
    line = "threshold ready:abuse rows.csv --class abusive --recall 0.5 --out mine"
    assert invoke(main, *line.split())[0] == 0
    assert khichdi.load("mine").model_.thresholds
    assert not khichdi.load("ready:abuse").model_.thresholds


def test_the_card_is_printed(invoke):
    assert invoke(main, "card", "ready:abuse")[1] == (FOLDER / "card.md").read_text("utf-8")


def test_every_command_gives_the_same_base_rate(invoke):
    wanted = khichdi.load("ready:abuse").with_base_rate(1e-9).predict_proba(["kamine 0"])[0, 0]
    printed = invoke(
        main, *["predict", "ready:abuse", "rows.csv", "--base-rate", "1e-9", "--all-probs", "--out-format", "jsonl"]
    )[1]
    assert json.loads(printed.splitlines()[0])["abuse_prob_abusive"] == pytest.approx(wanted, abs=1e-5)
    served = Service.of(Path("ready:abuse"), "cpu", "1e-9").model.predict(["kamine 0"])[0]
    assert served.probabilities[0, 0] == pytest.approx(wanted)
    scores = (
        invoke(main, "evaluate", "ready:abuse", "rows.csv", "--json", *more)[1] for more in ([], ["--base-rate=1e-9"])
    )
    assert [json.loads(each)["tasks"]["abuse"]["accuracy"] for each in scores] == [1, 0.5]
