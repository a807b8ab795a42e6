"""A queue's whole round: picked, written, filled in and read back."""

import json
import random
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import khichdi
from khichdi.cli import main
from khichdi.model.harm import harm_of
from khichdi.model.queue.near_copies import Originals
from khichdi.model.queue.picking import Picker

SYLLABLES = ["ka", "mi", "to", "ru", "pe", "sa", "no", "vi", "du", "le"]
PLAIN = [first + second for first in SYLLABLES for second in SYLLABLES]
KINDS = {"harami": "insult", "maarunga": "threat"}
UNKNOWN = "zhagzhag"  # an insult that the first model never saw


def made_up(rows, seed, words, share):
    choose = random.Random(seed)
    rude = [[choose.choice(words)] if choose.random() < share else [] for _ in range(rows)]
    return [" ".join(choose.sample(PLAIN, 5) + word) for word in rude]


def label_of(text):
    return "abusive" if text.split()[-1] in [*KINDS, UNKNOWN] else "ok"


def kinds_of(text):
    return [kind for word, kind in KINDS.items() if word in text]


STREAM = made_up(3000, 1, [*KINDS, UNKNOWN], share=0.06)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder, texts = tmp_path_factory.mktemp("models"), made_up(200, 0, list(KINDS), share=0.5)
    labels = {"abuse": list(map(label_of, texts)), "kinds": list(map(kinds_of, texts))}
    khichdi.Classifier("fast").fit(texts, {"abuse": labels["abuse"]}).save(folder / "filter")
    khichdi.Classifier("fast").fit(texts, labels).save(folder / "kinds")
    return folder


@pytest.fixture
def run(invoke, models, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"id": range(len(STREAM)), "comment": STREAM, "label": "x"}).to_csv("stream.csv", index=False)

    def run(line):
        code, printed, notes = invoke(main, *line.replace("@", f"{models}/").split())
        return code or (json.loads(printed)["tasks"] if "--json" in line else printed + notes)

    return run


def filled_in(path="todo.csv", rows=None):
    queue = pd.read_csv(path)
    queue["abuse"] = queue.text[:rows].map(label_of)
    queue.to_csv(path, index=False)
    return queue


def picks_of(folder, texts, size, batch=500):
    model = khichdi.load(folder).model_
    picker = Picker(model, harm_of(model), size=size, random_share=0.25)
    for start in range(0, len(texts), batch):
        picker.read(texts[start : start + batch], [{}] * batch)
    return picker.picks()


def test_it_has_the_top_of_each_kind_and_a_random_share_that_stands_for_the_rest(models):
    picks = picks_of(models / "kinds", STREAM, 80)
    by_way = {way: [pick.candidate.text for pick in picks if pick.picked == way] for way in {p.picked for p in picks}}
    assert {way: len(texts) for way, texts in by_way.items()}["random"] == 20
    assert all("harami" in text for text in by_way["top insult"])
    assert all("maarunga" in text for text in by_way["top threat"])
    assert sum(pick.stands_for for pick in picks) == pytest.approx(len(STREAM))


def test_a_flood_of_near_copies_takes_one_place(models):
    flood = [f"@user{at} harami harami kami toru pesa novi dule mito {PLAIN[at % 100]}" for at in range(2000)]
    picks = picks_of(models / "filter", flood + STREAM, 80)
    (copy,) = (pick for pick in picks if pick.candidate.text.startswith("@user"))
    assert len(picks) == 80
    assert copy.stands_for == pytest.approx(2000, rel=0.5)


def test_a_short_stream_is_queued_whole_but_for_blank_and_training_rows(models):
    texts = [*STREAM[:7], " ", *made_up(200, 0, list(KINDS), share=0.5)[:3]]
    picks = picks_of(models / "filter", texts, 8)
    assert sorted((pick.candidate.text, pick.stands_for) for pick in picks) == [(text, 1) for text in sorted(texts[:7])]
    assert {pick.picked for pick in picks_of(models / "filter", texts, 80)} == {"random"}


@settings(max_examples=50)
@given(*[st.frozensets(st.integers(0, 11), min_size=1)] * 2)
def test_the_index_finds_every_near_copy(first, second):
    originals = Originals()
    originals.add(first)
    assert bool(originals.original_of(second)) == (len(first & second) >= 0.7 * len(first | second))
    originals.remove(first)
    assert originals.original_of(first) is None


def test_a_workbook_has_drop_downs_and_text_cells_and_trains_half_filled(run):
    pd.DataFrame({"text": ["=1+1 maarunga", "harami " * 9000]}).to_csv("odd.csv", index=False)
    assert "Queued 160 of 3,002 rows" in run("predict @kinds stream.csv odd.csv --queue 160 --out todo.xlsx")
    assert "no label yet" in run("train todo.xlsx --from @kinds --out own")
    book = openpyxl.load_workbook("todo.xlsx")
    sheet = book.worksheets[0]
    strict, loose = sheet.data_validations.dataValidation
    assert (strict.showErrorMessage, loose.showErrorMessage, strict.formula1) == (True, False, "choices!$A$1:$B$1")
    assert list(book["choices"].values) == [("abusive", "ok", None), ("insult", "threat", "none")]
    assert [cell.data_type for cell in sheet["A"] if cell.value.startswith("=")] == ["s"]
    for text, abuse, kinds in sheet["A2:C81"]:
        abuse.value, kinds.value = label_of(text.value), ",".join(kinds_of(text.value)) or None
    book.save("todo.xlsx")

    run("train todo.xlsx --from @kinds --out own")
    assert khichdi.load("own").predict(["kami harami", "kami toru"])["kinds"] == [["insult"], []]
    assert run("evaluate @kinds todo.xlsx --json")["abuse"]["rows"] == 80


def test_label_studio_gets_predictions_and_its_export_is_read_without_them(run):
    printed = run("predict @kinds stream.csv --queue 60 --out todo.json")
    config = ElementTree.fromstring(next(line for line in printed.splitlines() if line.startswith("<View>")))
    tasks = json.loads(Path("todo.json").read_text())
    questions = [result["from_name"] for result in tasks[0]["predictions"][0]["result"]]
    assert questions == [choices.get("name") for choices in config.iter("Choices")] == ["abuse", "kinds"]
    for number, task in enumerate(tasks):
        answer = {"from_name": "abuse", "value": {"choices": [label_of(task["data"]["text"])]}}
        task["annotations"] = [{"result": [answer], "prediction": task["predictions"][0]}] if number < 50 else []
    Path("export.json").write_text(json.dumps(tasks))
    flat = [task["data"] | {"abuse": label_of(task["data"]["text"]), "annotator": 1} for task in tasks[:50]]
    pd.DataFrame(flat).assign(annotation_id=range(50)).to_csv("export.csv", index=False)

    nested, flat = (run(f"evaluate @filter export.{ending} --json")["abuse"] for ending in ("json", "csv"))
    assert nested["rows"] == 50
    assert nested["confusion"] == flat["confusion"]
    run("train export.json --from @filter --out own")
    assert list(khichdi.load("own").classes_) == ["abusive", "ok"]


@pytest.mark.parametrize("rows", [None, 400])
def test_scores_shares_and_thresholds_are_for_the_stream(run, models, rows):
    run("predict @filter stream.csv --queue 800 --random-share 0.8 --out todo.csv")
    queue = filled_in(rows=rows)
    is_abusive = np.array([label_of(text) == "abusive" for text in STREAM])
    is_flagged = khichdi.load(models / "filter").predict(STREAM)["abuse"] == "abusive"
    assert (queue.abuse.dropna() == "abusive").mean() > 2.5 * is_abusive.mean()

    scores = run("evaluate @filter todo.csv --json")["abuse"]
    assert scores["classes"]["abusive"]["recall"] == pytest.approx(is_flagged[is_abusive].mean(), abs=0.12)
    low, high = scores["intervals"]["accuracy"]
    assert low < (is_flagged == is_abusive).mean() < high
    assert "too few to promise" not in run("threshold @filter todo.csv --precision 0.8 --out strict")
    run("train todo.csv --from @filter --out own")
    assert khichdi.load("own").model_.origin.shares["abuse"][0] == pytest.approx(is_abusive.mean(), abs=0.015)


def test_top_rows_alone_promise_no_recall(run):
    run("predict @filter stream.csv --queue 110 --random-share 0.05 --out todo.csv")
    assert not (filled_in().query("picked == 'random'").abuse == "abusive").any()
    assert "too few to promise" in run("threshold @filter todo.csv --recall 0.9 --out strict")
    for score in ("recall[abusive]>=0.9", "miss_rate<=0.1", "macro_f1>=0.5", "average_precision>=0.5"):
        assert "nothing shows what the model misses" in run(f"evaluate @filter todo.csv --require {score}")
    assert "1 of 1 met" in run("evaluate @filter todo.csv --require false_alarm_rate<=0.5")


def test_a_queue_never_replaces_a_file(run):
    run("predict @filter stream.csv --queue 20 --out todo.csv")
    filled_in()
    assert "may hold people's labels" in run("predict @filter stream.csv --queue 20 --out todo.csv")
    assert pd.read_csv("todo.csv").abuse.notna().all()


def test_labels_typed_by_hand_keep_the_models_spelling(run):
    texts = made_up(200, 0, list(KINDS), share=0.5)
    names = {"abusive": "abusive", "ok": "not-abusive"}
    labels = {"abuse": [names[label_of(text)] for text in texts], "kinds": list(map(kinds_of, texts))}
    khichdi.Classifier("fast").fit(texts, labels).save("first")
    run("predict first stream.csv --queue 120 --random-share 0.5 --out todo.csv")
    queue = filled_in()
    typed = {"abusive": ["ABUSIVE"], "ok": ["Not abusive", "not_abusive"]}
    queue["abuse"] = [typed[label][row % len(typed[label])] for row, label in enumerate(queue.abuse)]
    queue["kinds"] = [", ".join(kinds_of(text)).title() for text in queue.text]
    queue.to_csv("todo.csv", index=False)
    assert run("evaluate first todo.csv --json")["abuse"]["labels"] == ["abusive", "not-abusive"]
    run("train todo.csv --from first --out own")
    assert khichdi.load("own").model_.tasks == khichdi.load("first").model_.tasks


def test_a_misspelt_label_does_not_become_a_class_unnoticed(run):
    run("predict @filter stream.csv --queue 120 --out todo.csv")
    queue = filled_in()
    abusive = queue.index[queue.abuse == "abusive"]
    queue.loc[abusive[:1], "abuse"] = "abusve"
    queue.to_csv("todo.csv", index=False)
    refusal = run("train todo.csv --from @filter --out own")
    assert f"row {abusive[0] + 2}: 'abusve'" in refusal
    assert refusal.endswith("--map abusve=abusive")
    run("train todo.csv --from @filter --map abusve=abusive --out own")
    assert khichdi.load("own").model_.tasks[0].labels == ["abusive", "ok"]

    queue.loc[abusive[:5], "abuse"] = "abusve"
    queue.to_csv("todo.csv", index=False)
    assert "'abusve' is learned as a new class" in run("train todo.csv --preset fast --out other")


def test_a_queue_that_was_sorted_and_half_filled_is_still_fair(run):
    pd.DataFrame({"text": made_up(3000, 2, list(KINDS), share=0.2)}).to_csv("rude.csv", index=False)
    run("predict @filter rude.csv --queue 400 --random-share 0.75 --out todo.csv")
    pd.read_csv("todo.csv").sort_values("abuse_pred", kind="stable").to_csv("todo.csv", index=False)
    flagged = (filled_in(rows=200).abuse_pred == "abusive").sum()
    assert run("evaluate @filter todo.csv --json")["abuse"]["majority_baseline"]["accuracy"] == pytest.approx(
        0.8, abs=0.05
    )
    assert "1 of 1 met" in run("evaluate @filter todo.csv --require recall[abusive]>=0.9")
    filled_in(rows=flagged)
    assert "hold only for rows like its top ones" in run("evaluate @filter todo.csv")
    assert "nothing shows" in run("evaluate @filter todo.csv --require recall[abusive]>=0.9")


def test_a_queue_with_no_random_label_or_a_damaged_count_says_so(run):
    run("predict @filter stream.csv --queue 200 --out todo.csv")
    queue = filled_in()
    queue[queue.picked != "random"].to_csv("top.csv", index=False)
    assert "hold only for rows like its top ones" in run("evaluate @filter top.csv")
    queue.assign(stands_for="many").to_csv("damaged.csv", index=False)
    assert "stands_for is 'many'" in run("evaluate @filter damaged.csv")


def test_a_threshold_flags_a_share_of_unlabelled_rows(run):
    run("threshold @filter stream.csv --share 2% --out strict")
    assert (khichdi.load("strict").predict(STREAM)["abuse"] == "abusive").sum() == 60
    assert "no threshold flags so few" in run("threshold @filter stream.csv --share 0.0001 --out none")
    assert "above 0 and below 1" in run("threshold @filter stream.csv --share 2 --out none")


@pytest.mark.parametrize("options", ["--queue 5 --mask", "--queue 5 --shard 0/2", "--random-share 0.5"])
def test_options_that_do_not_fit_are_refused(run, options):
    assert "leave" in run(f"predict @filter stream.csv {options}")
