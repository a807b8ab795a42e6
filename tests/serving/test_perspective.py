import json
from itertools import pairwise

import pytest
import requests
from googleapiclient import discovery
from googleapiclient.errors import HttpError

import khichdi
from khichdi.cli import main
from khichdi.serving.feedback import Feedback
from khichdi.serving.reloading import Live
from khichdi.serving.service import Service

pytestmark = pytest.mark.usefixtures("loopback_only")
TOKEN = "s3+c/r=t"
ATTRIBUTES = ["TOXICITY", "INSULT", "THREAT", "IDENTITY_ATTACK", "SEXUALLY_EXPLICIT"]


@pytest.fixture
def connect():
    """Google's client. It always gets a key: with none, it would search the machine for credentials."""
    clients = []

    def connect(url, key=TOKEN):
        document = f"{url}/$discovery/rest?version=v1alpha1"
        options = {"developerKey": key, "discoveryServiceUrl": document, "static_discovery": False}
        clients.append(discovery.build("commentanalyzer", "v1alpha1", cache_discovery=False, **options))
        return clients[-1].comments()

    yield connect
    for client in clients:
        client.close()


@pytest.fixture
def url(serve, moderator):
    return serve(moderator, TOKEN)


def asking(text, attributes=("TOXICITY",), **more):
    return {"comment": {"text": text}, "requestedAttributes": {attribute: {} for attribute in attributes}} | more


def suggesting(text, **scores):
    attributes = {attribute: {"summaryScore": {"value": score}} for attribute, score in scores.items()}
    return {"comment": {"text": text}, "attributeScores": attributes, "communityId": "site", "clientToken": "c1"}


def analyze(url, body):
    return requests.post(f"{url}/v1alpha1/comments:analyze?key={TOKEN}", json=body)


def test_googles_client_gets_the_models_own_probabilities(url, connect):
    body = asking("kill you", ATTRIBUTES, languages=["en"], clientToken="c1", doNotStore=True, context={"entries": []})
    reply = connect(url).analyze(body=body).execute()
    headers = {"Authorization": f"Bearer {TOKEN}"}
    tasks = requests.post(f"{url}/predict", json={"text": "kill you"}, headers=headers).json()["tasks"]
    probabilities = tasks["abuse"]["probabilities"] | tasks["kinds"]["probabilities"]
    wanted = [probabilities[label] for label in ("abusive", "insult", "threat", "hate", "sexual")]
    scores = [reply["attributeScores"][attribute]["summaryScore"] for attribute in ATTRIBUTES]
    assert scores == [{"value": probability, "type": "PROBABILITY"} for probability in wanted]
    assert (reply["languages"], reply["clientToken"]) == (["en"], "c1")


def test_a_language_is_detected_and_a_score_under_its_threshold_is_left_out(url):
    thresholds = {attribute: {"scoreThreshold": 0.5} for attribute in ATTRIBUTES}
    reply = analyze(url, asking("tu idiot hai yaar", requestedAttributes=thresholds)).json()
    assert (list(reply["attributeScores"]), reply["languages"]) == (["TOXICITY", "INSULT"], ["hi"])
    assert analyze(url, asking("😂 \ud83d")).json()["languages"] == ["und"]
    assert analyze(url, asking("یہ فلم بہت اچھی ہے")).json()["languages"] == ["ur"]


def test_fields_may_be_named_in_snake_case(url):
    body = {"comment": {"text": "mast"}, "requested_attributes": {"TOXICITY": {"score_threshold": 0.99}}}
    assert analyze(url, body).json()["attributeScores"] == {}


def test_spans_are_sentences_in_utf16_units(url):
    def spans_of(text):
        return analyze(url, asking(text, spanAnnotations=True)).json()["attributeScores"]["TOXICITY"]["spanScores"]

    spans = spans_of("mast 😂 4.5 hai। tu idiot!! nice yaar.\n")
    assert [(span["begin"], span["end"], span["score"]["value"] > 0.5) for span in spans] == [
        (0, 17, False),
        (17, 28, True),
        (28, 39, False),
    ]
    spans = spans_of("a. " * 6000)
    assert (len(spans), spans[-1]["end"]) == (100, 18_000)
    assert all(span["end"] == following["begin"] for span, following in pairwise(spans))


def test_no_score_is_invented(serve, folder, connect):
    comments = connect(serve(Service.of(folder, "cpu", harmful="bad")))
    with pytest.raises(HttpError) as refusal:
        comments.analyze(body=asking("idiot", ["TOXICITY", "THREAT"])).execute()
    assert refusal.value.status_code == 400
    assert refusal.value.reason == "this model cannot judge THREAT: choose from TOXICITY"
    with pytest.raises(HttpError, match="--harmful"):
        connect(serve(Service.of(folder, "cpu"))).analyze(body=asking("idiot")).execute()


def test_bad_requests_are_refused_in_perspectives_form(url):
    cases = [
        ([], "not a JSON object"),
        (asking(""), "empty"),
        (asking(1), "comment.text must be a string"),
        (asking("a", comment="a"), "comment must be an object"),
        (asking("क" * 7000), "20,480 bytes"),
        (asking("a", []), "names no attribute"),
        (asking("a", ["SEVERE_TOXICITY"]), f"choose from {', '.join(ATTRIBUTES)}"),
        (asking("a", requestedAttributes={"INSULT": {"scoreThreshold": "high"}}), "must be a number"),
        (asking("a", requestedAttributes={"INSULT": {"scoreType": "PERCENTILE"}}), "must be PROBABILITY"),
        (asking("a", languages=[1]), "list of strings"),
    ]
    for body, cause in cases:
        error = analyze(url, body).json()["error"]
        assert (error["code"], error["status"]) == (400, "INVALID_ARGUMENT")
        assert cause in error["message"]


def test_the_token_comes_either_way_and_is_in_no_metric(url, connect):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    assert requests.post(f"{url}/v1alpha1/comments:analyze", json=asking("mast"), headers=headers).ok
    assert analyze(url, asking("mast")).ok
    assert requests.post(f"{url}/predict?key={TOKEN}", json={"text": "mast"}).status_code == 401
    for method in (connect(url, "wrong").analyze, connect(url, "wrong").suggestscore):
        with pytest.raises(HttpError, match="401"):
            method(body=asking("mast")).execute()
    metrics = requests.get(f"{url}/metrics", headers=headers).text
    assert 'requests_total{route="/v1alpha1/comments:analyze",status="200"} 2' in metrics
    assert "predict_seconds_count 2" in metrics
    assert "s3" not in metrics


def test_behind_a_proxy_the_client_is_kept_on_tls(serve, moderator):
    url = serve(moderator, allowed_hosts=["filter.test"])
    document = requests.get(f"{url}/$discovery/rest", headers={"Host": "filter.test", "X-Forwarded-Proto": "https"})
    assert document.json()["rootUrl"] == "https://filter.test/"


def test_a_model_that_is_taken_up_answers(serve, moderator):
    live = Live(moderator)
    url = serve(live)
    ruled = khichdi.Classifier.of(moderator.model).flag("zorba", "abusive").model_
    live.take(Service(ruled, None, moderator.harm))
    assert analyze(url, asking("mast zorba")).json()["attributeScores"]["TOXICITY"]["summaryScore"]["value"] == 1


def test_suggested_scores_train_a_model_with_the_same_classes(serve, moderator, connect, invoke, tmp_path):
    path = tmp_path / "feedback.jsonl"
    comments = connect(serve(moderator, TOKEN, feedback=Feedback(path)))
    for number in range(12):
        word, score = [("mast", 0), ("zorba", 1)][number % 2]
        reply = comments.suggestscore(body=suggesting(f'{word}\n"{number}"\u2028', TOXICITY=score)).execute()
        assert reply == {"clientToken": "c1"}
    assert invoke(main, "train", path, "--preset", "fast", "--out", tmp_path / "model")[0] == 0
    model = khichdi.load(tmp_path / "model")
    assert model.model_.tasks == moderator.model.tasks[:1]
    assert model.predict(["mast", "zorba"]).tolist() == ["not-abusive", "abusive"]

    for scores in ({"TOXICITY": 2}, {"TOXICITY": None}, {"TOXICITY": 1, "PROFANITY": 1}):
        with pytest.raises(HttpError, match="400"):
            comments.suggestscore(body=suggesting("kill", **scores)).execute()
    comments.suggestscore(body=suggesting("kill", TOXICITY=1, THREAT=0.9)).execute()
    rows = list(map(json.loads, path.read_bytes().splitlines()))
    assert rows[12:] == [{"text": "kill", "abuse": "abusive", "threat": True}]


def test_without_a_feedback_file_the_route_says_so(url, connect):
    with pytest.raises(HttpError, match=r"501.*nothing was stored.*--feedback"):
        connect(url).suggestscore(body=suggesting("mast", TOXICITY=0)).execute()
