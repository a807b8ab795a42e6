import os
import shutil
import signal
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from copy import copy
from functools import partial

import numpy as np
import pytest
import requests

import khichdi
from khichdi.serving.reloading import Reloader
from khichdi.serving.service import Service


@pytest.fixture
def own(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("khichdi.serving.reloading.WATCH_SECONDS", 0.02)
    return shutil.copytree(folder, tmp_path / "model")


on_cpu = partial(Service.of, device="cpu")


def fingerprint(folder):
    return on_cpu(folder).fingerprint


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def relabelled(comments, first_task):
    texts, moods, topics = zip(*comments, strict=True)
    return texts, {first_task: moods, "<b>topic": topics}


def reloads(live, outcome):
    return live.metrics.registry.get_sample_value("khichdi_reloads_total", {"outcome": outcome})


def test_the_fingerprint_follows_the_content(own, folder, comments):
    model, seen = khichdi.load(own), [fingerprint(own)]
    model.flag("zorba", "bad").ignore("zorbo").save(own)
    seen.append(fingerprint(own))
    khichdi.load(folder).ignore("zorbo").flag("zorba", "bad").save(own)
    assert fingerprint(own) == seen[1]
    model.remove_rules(["zorba", "zorbo"]).save(own)
    assert fingerprint(own) == seen[0] == fingerprint(folder)
    model.set_threshold(
        [f"{row[0]} nap" for row in comments], {"mood": [row[1] for row in comments]}, "bad", recall=0.9
    )
    model.save(own)
    assert len({*seen, fingerprint(own)}) == 3


@pytest.mark.parametrize("watch", [False, True])
def test_no_request_is_dropped_or_mixed_while_models_change(own, serve, watch):
    plain, label_of, answers, stop = khichdi.load(own), {fingerprint(own): "good"}, [], threading.Event()

    def ask(explain):
        with requests.Session() as session:
            while not stop.is_set():
                reply = session.post(f"{url}/predict", json={"texts": ["mast zorba"] * 3, "explain": explain})
                reply.raise_for_status()
                answers.append(reply.json())

    with Reloader(own, on_cpu, watch=watch).running() as live, ThreadPoolExecutor() as pool:
        url = serve(live)
        clients = [pool.submit(ask, explain) for explain in (False, False, True)]
        try:
            for at, label in enumerate(["bad", "good", "bad"]):
                copy(plain).flag(["zorba", f"other{at}"], label).save(own)
                label_of[new := fingerprint(own)] = label
                if not watch:
                    os.kill(os.getpid(), signal.SIGHUP)
                wait_until(
                    lambda new=new: any(map(Future.done, clients)) or (answers and answers[-1]["fingerprint"] == new)
                )
        finally:
            stop.set()
        assert [client.exception() for client in clients] == [None] * 3
        assert requests.get(f"{url}/model").json()["fingerprint"] == new
    for answer in answers:
        given = {(each["fingerprint"], each["tasks"]["mood"]["label"]) for each in answer["results"]}
        assert given == {(answer["fingerprint"], label_of[answer["fingerprint"]])}
    assert reloads(live, "taken") == 3


@pytest.mark.parametrize("has_threshold", [False, True])
def test_a_base_rate_holds_for_a_retrained_model_with_other_shares_and_no_anywhere(own, comments, has_threshold):
    texts, moods, _ = zip(*comments, strict=True)
    khichdi.Classifier("fast", anywhere="bad").fit(texts, moods).save(own)
    noisy_moods = [mood if at % 3 else "good" for at, mood in enumerate(moods)]
    retrained = khichdi.Classifier("fast").fit(texts, noisy_moods)
    wanted = retrained.with_base_rate(0.05, "bad").predict_proba(texts)
    if has_threshold:
        retrained.set_threshold([f"{text} nap" for text in texts], noisy_moods, "bad", recall=0.9)
    with Reloader(own, partial(on_cpu, base_rate="5%"), watch=True).running() as live:
        retrained.save(own)
        wait_until(lambda: reloads(live, "taken") or reloads(live, "refused"))
    ((classes, probabilities),) = live.service.model.predict(texts)
    assert probabilities == pytest.approx(wanted, abs=1e-5)
    assert live.service.description()["harmful"] == {"task": "label", "labels": ["bad"]}
    assert live.service.description()["base_rates"] == [{"task": "label", "label": "bad", "rate": 0.05}]
    if has_threshold:
        assert np.array_equal(classes, retrained.model_.predict(texts)[0].classes)


def test_a_damaged_model_is_refused_until_it_is_whole(own, comments, tmp_path, capsys, monkeypatch):
    other = tmp_path / "other"
    khichdi.Classifier("fast").fit(*relabelled(comments[::2], "mood")).save(other)
    monkeypatch.delattr(signal, "SIGHUP")  # as on Windows
    with Reloader(own, on_cpu, watch=True).running() as live:
        old = live.service
        (own / "model.json").write_text("{")
        wait_until(lambda: reloads(live, "refused"))
        shutil.copy(other / "model.json", own)
        wait_until(lambda: "is missing" in capsys.readouterr().err)
        assert live.service is old
        shutil.copy(next(other.glob("weights-*")), own)
        wait_until(lambda: reloads(live, "taken"))
    assert live.service.fingerprint == fingerprint(other)


def test_a_model_whose_task_has_another_name_is_refused(own, comments, capsys):
    renamed = khichdi.Classifier("fast").fit(*relabelled(comments, "label"))
    with Reloader(own, on_cpu, watch=True).running() as live:
        old = live.service
        renamed.save(own)
        wait_until(lambda: reloads(live, "refused"))
    assert live.service is old
    assert f"kept {old.fingerprint}: it has no task 'mood'" in capsys.readouterr().err


def test_a_model_that_opens_and_cannot_predict_is_refused(own, capsys, monkeypatch):
    with (reloader := Reloader(own, on_cpu, watch=False)).running() as live:
        old = live.service
        khichdi.load(own).ignore("zorba").save(own)
        monkeypatch.setattr(Service, "results", lambda *_: 1 / 0)
        reloader.ask()
        wait_until(lambda: reloads(live, "refused"))
    assert live.service is old
    assert f"kept {old.fingerprint}: ZeroDivisionError" in capsys.readouterr().err


def test_a_refused_folder_that_is_put_back_is_reported(own):
    with Reloader(own, on_cpu, watch=True).running() as live:
        (own / "model.json").rename(own / "away")
        wait_until(lambda: reloads(live, "refused"))
        (own / "away").rename(own / "model.json")
        wait_until(lambda: reloads(live, "unchanged"))
    assert (reloads(live, "unchanged"), reloads(live, "taken")) == (1, 0)
