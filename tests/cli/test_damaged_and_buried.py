import io
from pathlib import Path

import pandas as pd

from khichdi import load
from khichdi.cli import main


def garbled(text):
    return text.encode().decode("latin-1")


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


def test_train_anywhere(khichdi_command):
    Path("long.txt").write_text("mast kal अच्छा yam ভালো " * 20 + "bakwas idiot kal yam nap tur\n", "utf-8")
    options = "train train.csv --label mood --label topic --preset fast --out windowed --anywhere"
    assert "whole texts" in khichdi_command(f"{options} mood=bad")
    assert ",good," in khichdi_command("predict model long.txt")
    assert ",bad," in khichdi_command("predict windowed long.txt")
    assert "no class 'rude'" in khichdi_command(f"{options} rude", fails=True)
