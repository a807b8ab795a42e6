import csv
import io
import subprocess
import sys
from collections import Counter

import pytest

from khichdi import InputError
from khichdi.data.public import splits
from khichdi.data.public.splits import undo_cp1252
from khichdi.text.mojibake import repaired


def write_bengali(path, rows):
    lines = [f"মন্তব্য {row},{int(row % 3 == 0)},sports" for row in range(rows)]
    path.write_text("\n".join(["sentence,hate,category", *lines]), encoding="utf-8")
    return path


def test_the_splits_are_those_of_the_reference_script(real_data, tmp_path):
    script = real_data.parent / "tools" / "make_splits.py"
    if not script.exists():
        pytest.skip("the reference script does not lie beside the data")
    subprocess.run([sys.executable, script, tmp_path], check=True)

    def expected(name):
        # The script leaves a lone carriage return unquoted, where `csv` would end the row.
        lines = io.StringIO((tmp_path / f"{name}.csv").read_bytes().decode().replace("\r", "\ue000"))
        return [tuple(cell.replace("\ue000", "\r") for cell in row) for row in csv.reader(lines)][1:]

    bengali = splits.bengali(real_data / "romim_bn/bengali_hate_10000.csv")
    for language, ours in {
        "hindi": splits.hindi(real_data),
        "bengali": bengali,
        "joshi": splits.joshi(real_data),
    }.items():
        for part in ("train", "dev", "test"):
            assert getattr(ours, part) == expected(f"{language}/{part}")
    assert [(text,) for text in bengali.unlabelled] == expected("bengali/unlabelled")
    for language in ("kannada", "malayalam", "tamil"):
        for part, rows in zip(("train", "dev", "test"), splits.dravidian(real_data, language), strict=True):
            assert list(map(tuple, rows)) == expected(f"{language}/{part}")
    others = {f"uli_{language}": splits.uli(real_data, language) for language in ("hi", "ta", "en")}
    others |= {f"scripts/thar/{script}": splits.thar(real_data, script) for script in ("native", "latin")}
    for name, ours in others.items():
        assert [ours.train, ours.dev, ours.test] == [expected(f"{name}/{part}") for part in ("train", "dev", "test")]


def test_the_full_bengali_file_is_cut_to_the_hindi_sizes(tmp_path):
    cut = splits.bengali(write_bengali(tmp_path / "full.csv", 30_000))
    assert Counter(comment.label for comment in cut.test) == {"HOF": 605, "NOT": 713}
    assert (len(cut.train), len(cut.dev), len(cut.unlabelled)) == (3732, 933, 30_000 - 4665 - 1318)


def test_too_few_bengali_rows_are_refused(tmp_path):
    with pytest.raises(InputError, match="the splits need"):
        splits.bengali(write_bengali(tmp_path / "few.csv", 300))


def test_a_word_that_was_repaired_already_keeps_its_emoji():
    assert undo_cp1252(repaired("hi😂".encode().decode("cp1252"))) == "hi😂"
