import json

import pandas as pd
import pytest

from recipes.dravidian_mtl import paper
from recipes.dravidian_mtl.__main__ import main


@pytest.fixture
def recipe(invoke, comments, tmp_path):
    (tmp_path / "dravidian").mkdir()
    for language in paper.LANGUAGES:
        pd.DataFrame(comments, columns=["comment", "sent", "off"]).to_csv(
            tmp_path / f"dravidian/{language.title()}.csv"
        )
    return lambda line: invoke(main, "--data", tmp_path, "--out", tmp_path / "out", "--device", "cpu", *line.split())


def test_a_grid_is_estimated_run_compared_and_extended(recipe, tmp_path):
    code, printed, notes = recipe("--language kannada,tamil --sharing single --sharing soft")
    assert code == 0
    assert notes.index("Cells to run: 4. Estimated time") < notes.index("epoch")
    assert all(
        part in printed
        for part in ("Does sharing help?", "0.602 / 0.672 (mBERT)", "SVM tuned on dev has 1.000 / 1.000")
    )
    assert notes.count("Training the SVM") == 2

    assert "Cells to run: 1." in recipe("--sharing soft --runs 2")[2]
    _, printed, notes = recipe("--sharing soft --runs 2 --tables markdown")
    assert "| backbone | sharing | loss |" in printed
    assert "epoch" not in notes
    assert "SVM" not in notes
    results = json.loads((tmp_path / "out/results.json").read_bytes())
    assert results["svm_weighted_f1"] == {name: {"sentiment": 1, "offence": 1} for name in ("kannada", "tamil")}
    assert [len(cell["runs"]) for cell in results["cells"]] == [1, 2, 1, 1]
    assert all(cell["tasks"]["offence"]["weighted_f1"] > 0.8 for cell in results["cells"])
    assert [each["data"] for each in results["sharing_minus_single"]] == ["kannada", "tamil", "all"]
    assert (tmp_path / "out/report.html").read_text(encoding="utf-8").count("<details>") == 4
    assert all(path.suffix == ".json" for path in (tmp_path / "out/cells").iterdir())


def test_a_backbone_that_does_not_load_fails_the_run_but_not_the_other_cells(recipe, tiny_checkpoint, tmp_path):
    code, printed, _ = recipe(f"--backbone ./absent,{tiny_checkpoint('albert')} --epochs 1 --on-dev")
    assert "no folder './absent'" in code
    assert "Weighted F1 on dev" in printed
    assert len(json.loads((tmp_path / "out/results.json").read_bytes())["cells"]) == 1


def test_the_papers_grid_has_a_figure_for_every_cell():
    assert len(paper.GRID) == 8 + 2 * 2 * 4
    assert paper.figure("tamil", paper.DISTILMBERT, "hard", "ce") == "0.621 / 0.742"
    assert paper.figure("kannada", "roberta-base", "single", "ce") == "0.349 / 0.651"
    assert all(paper.figure(language, *cell) != "-" for language in paper.LANGUAGES for cell in paper.GRID)


@pytest.mark.parametrize(
    ("line", "cause"),
    [("--language hindi", "no language 'hindi'"), ("--loss mse", "loss must be"), ("--paper --loss ce", "own grid")],
)
def test_mistakes_are_named(recipe, line, cause):
    assert cause in recipe(line)[0]
