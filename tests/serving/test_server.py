import io
import json
import signal
import socket
import subprocess
import sys

import pandas as pd
import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from khichdi.cli import main
from khichdi.serving import schemas
from khichdi.serving.listening import listen
from khichdi.serving.schemas import LIMITS
from khichdi.serving.service import Service


@pytest.fixture
def url(serve, folder):
    return serve(Service.of(folder, "cpu"))


def in_code_points(span):
    return {name: value for name, value in span.items() if not name.endswith("_utf16")}


def test_answers_equal_the_command_lines_and_fit_the_schema(url, folder, invoke, tmp_path):
    texts = ["mast 😂 goal", "", "ok \ud83d idiot", "你好"]
    (tmp_path / "new.json").write_text(json.dumps([{"text": text, "id": 1} for text in texts]))
    printed = invoke(main, "predict", folder, tmp_path / "new.json", "--explain", "--review")[1]
    scored = pd.read_csv(io.StringIO(printed), keep_default_na=False)
    body = requests.post(f"{url}/predict", json={"texts": texts, "explain": True}).json()
    assert schemas.Results(**body).model_dump(exclude_unset=True) == body
    assert requests.post(f"{url}/predict", json={"text": texts[0], "explain": True}).json() == body["results"][0]
    served = [result["tasks"]["mood"] for result in body["results"]]
    for prediction in served:
        prediction["reasons"] = list(map(in_code_points, prediction["reasons"]))
    assert [[each["label"], each["probability"], each["review"] or "", each["reasons"]] for each in served] == [
        [row.mood_pred, row.mood_prob, row.mood_review, json.loads(row.mood_reasons)] for row in scored.itertuples()
    ]
    assert requests.post(f"{url}/predict", json={"texts": []}).json() == body | {"results": []}
    assert schemas.Model(**requests.get(f"{url}/model").json()).tasks["mood"].labels == ["bad", "good"]
    assert set(requests.get(f"{url}/openapi.json").json()["paths"]) == {"/predict", "/model", "/health", "/metrics"}


def test_masking_needs_a_harmful_class_and_reasons_have_utf16_offsets(url, serve, moderator):
    body = {"texts": ["😂 tu idiot hai", "mast hai"], "mask": True, "explain": True}
    reply = requests.post(f"{serve(moderator)}/predict", json=body).json()
    assert schemas.Results(**reply).model_dump(exclude_unset=True) == reply
    assert [result["masked"] for result in reply["results"]] == ["😂 tu ***** hai", "mast hai"]
    reason = reply["results"][0]["tasks"]["abuse"]["reasons"][0]
    assert [reason[name] for name in ("word", "start", "end", "start_utf16", "end_utf16")] == ["idiot", 5, 10, 6, 11]
    refusal = requests.post(f"{url}/predict", json=body)
    assert (refusal.status_code, "--harmful" in refusal.json()["detail"]) == (422, True)


def test_bad_requests_are_refused_with_the_cause(url, monkeypatch):
    cases = [
        (b"", 400, "not JSON"),
        (b"\xff\xfe\xfd", 400, "not JSON"),
        (b"[" * 100_000, 400, "not JSON"),
        (b'["a"]', 422, "an object"),
        (b'{"text": "a", "texts": []}', 422, "no other field"),
        (b'{"texts": "a"}', 422, "list of strings"),
        (b'{"text": null}', 422, "a string"),
        (b'{"text": "a", "explain": "yes"}', 422, "true or false"),
        (json.dumps({"texts": [""] * 1001}), 413, "limit is 1,000"),
        (json.dumps({"texts": [""] * 33, "explain": True}), 413, "32 with reasons"),
        (b" " * 3 * LIMITS["body_bytes"], 413, "bytes"),
        (iter([b" " * LIMITS["body_bytes"]] * 2), 413, "bytes"),
    ]
    for body, status, cause in cases:
        response = requests.post(f"{url}/predict", data=body)
        assert (response.status_code, cause in response.json()["detail"]) == (status, True)
    monkeypatch.setitem(LIMITS, "body_seconds", 0.05)
    with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as stalled:
        stalled.sendall(b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
        assert b" 408 " in stalled.recv(100)


def test_a_token_guards_a_served_tagger(serve, fixtures):
    url = serve(Service.of(fixtures / "tagger-v1", "cpu"), "secret")
    for wrong in ("", "Bearer secrets", "Basic secret", "Bearer é"):
        assert requests.post(f"{url}/predict", json={"text": "a"}, headers={"Authorization": wrong}).status_code == 401
    assert [requests.get(f"{url}/{path}").status_code for path in ("model", "metrics", "health", "")] == [
        401,
        401,
        200,
        200,
    ]
    body = requests.post(f"{url}/predict", json={"text": "😂 kya"}, headers={"Authorization": "Bearer secret"}).json()
    assert 'task="words"' in requests.get(f"{url}/metrics", headers={"Authorization": "bearer secret"}).text
    assert (body["words"][-1]["word"], body["words"][-1]["start"], body["words"][-1]["start_utf16"]) == ("kya", 2, 3)


def test_the_command_outlives_sighup_finishes_a_request_on_sigterm_and_logs_no_comment(folder):
    command = [sys.executable, "-m", "khichdi", "serve", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            address, _, port = server.stdout.readline().split()[-1].rpartition(":")
            assert address == "http://127.0.0.1"
            server.send_signal(signal.SIGHUP)
            assert "unchanged" in server.stdout.readline()
            with socket.create_connection(("127.0.0.1", int(port))) as client, client.makefile("rb") as reply:
                client.sendall(b"POST /predict?mast HTTP/1.1\r\nHost: localhost\r\n")
                client.sendall(b"Content-Length: 15\r\nExpect: 100-continue\r\n\r\n")
                assert b" 100 " in reply.readline()
                server.send_signal(signal.SIGTERM)
                with pytest.raises(subprocess.TimeoutExpired):
                    server.wait(0.5)
                client.sendall(b'{"text":"mast"}')
                assert b'"label": "good"' in reply.read()
            assert (server.wait(30), server.stdout.read()) == (0, "")
        finally:
            server.kill()


def test_a_taken_port_is_named(invoke, folder):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "cannot listen" in invoke(main, "serve", folder, "--port", taken.getsockname()[1])[0]


def test_connections_send_without_delay_whatever_the_event_loop():
    with (
        listen("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as own,
    ):
        assert own.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_metrics_count_requests_labels_and_unknown_rows_and_hold_no_text(url):
    requests.post(f"{url}/predict?secret", json={"texts": ["mast goal secret", "idiot goal", "mast khana", "你好"]})
    requests.post(f"{url}/predict", data="secret")
    assert [requests.get(f"{url}/{path}").status_code for path in ("secret", "predict")] == [404, 405]
    text = requests.get(f"{url}/metrics").text
    found = {
        (each.name.removeprefix("khichdi_"), *each.labels.values()): each.value
        for family in text_string_to_metric_families(text)
        for each in family.samples
    }
    expected = {("requests_total", "/predict", status): 1 for status in ("200", "400", "405")}
    expected |= {("requests_total", "other", "404"): 1, ("predict_seconds_count",): 1, ("rows_total",): 4}
    expected |= {("rows_without_evidence_total",): 1, ("share_without_evidence",): 0.25}
    expected[("model_info", requests.get(f"{url}/model").json()["fingerprint"])] = 1
    assert expected.items() <= found.items()
    assert found["labels_total", "good", "mood"] >= 2
    assert found["labels_total", "good", "mood"] + found["labels_total", "bad", "mood"] == 4
    assert "secret" not in text


def test_a_refusal_is_written_alike_by_every_route(serve, folder):
    url = serve(Service.of(folder, "cpu"), "secret")
    assert requests.post(f"{url}/predict").content == requests.get(f"{url}/model").content
