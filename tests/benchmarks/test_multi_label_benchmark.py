import json

from benchmarks.__main__ import main
from benchmarks.quality import multi_label


def test_both_systems_are_scored_on_the_test_rows(comments, invoke, monkeypatch, tmp_path):
    texts, sets = [text for text, *_ in comments], [set(labels) for _, *labels in comments]
    wrong = [{"good" if mood == "bad" else "bad", topic} for _, mood, topic in comments[200:]]
    parts = [(texts[:160], sets[:160]), (texts[160:200], sets[160:200]), (texts[200:], wrong)]
    monkeypatch.setattr(multi_label, "_label_sets", lambda *_: parts)
    monkeypatch.setattr(multi_label, "_ULI", ["uli_hi"])
    monkeypatch.setattr(multi_label, "_TWO_COLUMNS", [])
    out = tmp_path / "out.json"
    assert invoke(main, "multi-label", "--only", "fast", "--only", "svm", "--threads", 1, "--out", out)[0] == 0
    scores = {"macro F1": 0.6, "micro F1": 0.5, "exact match": 0}  # the three topics are right, and the moods wrong
    assert json.loads(out.read_text())["uli, mean, test rows"] == {"fast": scores, "svm": scores}
