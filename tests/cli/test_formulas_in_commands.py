"""A file that one command marks against formulas is read back by the others."""

import json
from pathlib import Path

import pytest

ROWS = [("=mast", "good"), ("@asha idiot", "bad"), ("'=idiot", "bad"), ("- mast", "good")]


@pytest.fixture(params=["csv", "jsonl"])
def labelled(request, khichdi_command):
    Path("test.csv").write_text("Remark,Mood\n" + "".join(f"{text},{label}\n" for text, label in ROWS))
    Path("test.jsonl").write_text("".join(json.dumps({"Remark": text, "Mood": label}) + "\n" for text, label in ROWS))
    return f"test.{request.param}"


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
