"""Where a command's output files may go."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

BROKEN, CLEAN = '{"Remark": "mast"}\n{"Remark": cut\n', '{"Remark": "mast"}\n'


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("predict model sources.toml --out train.csv", "is the input file"),
        ("predict model sources.toml --out held.csv", "is the input file"),
        ("predict model train.csv --out soft.csv", "is the input file"),
        ("predict model train.csv --out hard.csv", "is the input file"),
        ("predict model held.csv train.csv --out links", "is the input file"),
        ("evaluate model sources.toml --report page.html", "is the input file"),
        ("compare model other sources.toml --report page.html", "is the input file"),
        ("audit sources.toml --report page.html", "is the input file"),
        ("lid tag ready:languages sources.toml --out train.csv", "is the input file"),
        ("embed train.csv --out soft.csv", "is the input file"),
        ("predict model train.csv --out a.csv --skip-bad --skipped links/../a.csv", "two outputs"),
        ("predict model train.csv --skip-bad --skipped model/{weights}", "part of the model"),
        ("predict model train.csv --skip-bad --skipped other/model.json", "part of the model"),
        ("predict model train.csv --out other/model.json", "part of the model"),
        ("predict model train.csv --out description.json", "part of the model"),
        ("evaluate model train.csv --report model/report.html", "part of the model"),
        ("threshold model held.csv --class bad --recall 0.5 --report other/report.html", "part of the model"),
        ("embed train.csv --out other/{weights}", "part of the model"),
    ],
)
def test_an_output_destroys_no_input_output_or_model(khichdi_command, tmp_path, line, cause):
    shutil.copy("train.csv", "held.csv")
    shutil.copytree("model", "other")
    Path("sources.toml").write_text("[[source]]\npath = 'train.csv'\ntest = 'held.csv'\n")
    Path("links").mkdir()
    links = {"soft.csv": "train.csv", "page.html": "held.csv", "links/held.csv": "../train.csv"}
    for link, target in (links | {"description.json": "other/model.json"}).items():
        Path(link).symlink_to(target)
    Path("hard.csv").hardlink_to("train.csv")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    weights = next(Path("model").glob("weights-*")).name
    assert cause in khichdi_command(line.format(weights=weights), fails=True)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


@pytest.mark.parametrize(
    ("line", "stream", "mode"),
    [
        ("predict model --out train.csv", "stdin", "r"),
        ("predict model --skip-bad --skipped train.csv", "stdin", "r"),
        ("lid tag ready:languages --out train.csv", "stdin", "r"),
        ("predict model train.csv", "stdout", "a"),
    ],
)
def test_a_redirected_stream_counts_as_its_file(khichdi_command, monkeypatch, line, stream, mode):
    with Path("train.csv").open(mode) as file, monkeypatch.context() as patch:
        patch.setattr(sys, stream, file)
        assert "is the input file" in khichdi_command(line, fails=True)


@pytest.mark.parametrize(
    ("line", "name", "start"),
    [
        ("predict model train.csv --skip-bad --out", "pipe", b"Remark,Mood"),
        ("predict model train.csv --out", "pipe.xlsx", b"PK"),
        ("predict model train.csv --out", "pipe.parquet", b"PAR1"),
        ("evaluate model train.csv --report", "pipe", b"<!doctype html>"),
    ],
)
def test_a_named_pipe_is_written_to(khichdi_command, line, name, start):
    os.mkfifo(name)
    with ThreadPoolExecutor() as pool, os.fdopen(os.open(name, os.O_RDWR), "wb") as keeps_it_open:
        received = pool.submit(Path(name).read_bytes)
        khichdi_command(f"{line} {name}")
        keeps_it_open.close()
    assert received.result().startswith(start)
    assert Path(name).is_fifo()


@pytest.mark.parametrize("rerun", ["--skip-bad", ""])
def test_a_clean_rerun_leaves_no_old_side_file(khichdi_command, rerun):
    Path("a.jsonl").write_text(BROKEN)
    khichdi_command("predict model a.jsonl --out b.csv --skip-bad")
    khichdi_command("predict model a.jsonl --out b.csv", fails=True)
    assert Path("b.csv.skipped").exists()
    Path("a.jsonl").write_text(CLEAN)
    khichdi_command(f"predict model a.jsonl --out b.csv {rerun}")
    assert not Path("b.csv.skipped").exists()


def test_a_mended_side_file_stays_when_it_is_the_input(khichdi_command):
    Path("b.csv.skipped").write_text(CLEAN)
    khichdi_command("predict model b.csv.skipped --format jsonl --out b.csv")
    assert Path("b.csv.skipped").read_text() == CLEAN


def test_a_side_file_keeps_its_mode_and_its_link(khichdi_command):
    Path("a.jsonl").write_text(BROKEN)
    Path("private").touch(0o600)
    Path("link").symlink_to("private")
    khichdi_command("predict model a.jsonl --skip-bad --skipped link")
    assert Path("private").read_text() == '{"Remark": cut\n'
    assert Path("private").stat().st_mode & 0o777 == 0o600
