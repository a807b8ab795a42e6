import json

import khichdi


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
