import json

import numpy as np

from khichdi.data.public.splits import Comment
from recipes.hindi_ablations.__main__ import main
from recipes.hindi_ablations.ablations import ABLATIONS, REFERENCE, run_once
from recipes.hindi_bengali_transfer.experiment import Experiment, as_model
from recipes.hindi_bengali_transfer.languages import Language


def test_every_change_runs_and_a_second_call_resumes(invoke, tmp_path):
    def run(*options):
        code, printed, _ = invoke(main, "--runs", 1, "--epochs", 1, "--out", tmp_path, "--device", "cpu", *options)
        assert code == 0
        assert ("| change | accuracy |" in printed) == ("--tables" in options)
        assert "scores mean nothing" in printed
        return json.loads((tmp_path / "results.json").read_bytes())["ablations"]

    whole = run()
    assert list(whole) == list(ABLATIONS)
    assert whole["bilstm"]["effect"]["mean"] == whole["bilstm"]["accuracy"] - whole["lstm"]["accuracy"]
    assert run("--only", "bilstm", "--tables", "markdown") == {
        name: whole[name] for name in ("enhanced", "lstm", "bilstm")
    }
    assert "choose from" in invoke(main, "--only", "nothing")[0]


def test_every_change_changes_the_model(comments, monkeypatch):
    # A phrase is a pair seen over five times, which the bundled sample lacks.
    rows = [Comment(f"{text} ekdum sach", "HOF" if mood == "bad" else "NOT") for text, mood, _ in comments[:24]]
    hindi, trained, train = Language("hindi", "hi", rows[:16], rows[16:], []), [], Experiment.one_language

    def train_and_keep(*arguments):
        trained.append(train(*arguments))
        return trained[-1]

    def probabilities_with(name):
        run_once(ABLATIONS[name], hindi, epochs=1, seed=0, device="cpu")
        return as_model(trained.pop()[0]).predict([row.text for row in rows])[0].probabilities

    monkeypatch.setattr(Experiment, "one_language", train_and_keep)
    found = {name: probabilities_with(name) for name in ABLATIONS}
    assert np.array_equal(probabilities_with(REFERENCE), found[REFERENCE]), "a difference could be chance"
    idle = [name for name, own in ABLATIONS.items() if np.allclose(found[name], found[own.against], rtol=0, atol=1e-6)]
    assert idle == [REFERENCE]
