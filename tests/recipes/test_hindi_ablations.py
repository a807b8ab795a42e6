import json

from recipes.hindi_ablations.__main__ import main
from recipes.hindi_ablations.ablations import ABLATIONS


def test_every_change_runs_and_a_second_call_resumes(invoke, tmp_path):
    def run(*options):
        code, printed, _ = invoke(main, "--runs", 1, "--epochs", 1, "--out", tmp_path, "--device", "cpu", *options)
        assert code == 0
        assert "scores mean nothing" in printed
        return json.loads((tmp_path / "results.json").read_bytes())["ablations"]

    whole = run()
    assert list(whole) == list(ABLATIONS)
    assert whole["bilstm"]["effect"]["mean"] == whole["bilstm"]["accuracy"] - whole["lstm"]["accuracy"]
    assert run("--only", "bilstm") == {name: whole[name] for name in ("enhanced", "lstm", "bilstm")}
    assert "choose from" in invoke(main, "--only", "nothing")[0]
