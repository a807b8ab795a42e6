import json

import torch

from benchmarks.__main__ import main


def test_the_table_and_the_json_say_what_was_measured(invoke, tmp_path):
    options = ["--only", "loss", "--threads", torch.get_num_threads(), "--out", tmp_path / "kernels.json"]
    code, printed, _ = invoke(main, "kernels", *options)
    assert code == 0
    rows = json.loads((tmp_path / "kernels.json").read_bytes())["rows"]
    assert all(row["case"] in printed for row in rows)
    assert {row["path"] for row in rows} == ({"Numba", "Triton"} if torch.cuda.is_available() else {"Numba"})
    assert ("not measured" in printed) != torch.cuda.is_available()
