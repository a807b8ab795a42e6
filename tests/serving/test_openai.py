from dataclasses import replace

import openai
import pytest
import requests

from khichdi.model.decisions import Threshold
from khichdi.serving.service import Service

pytestmark = pytest.mark.usefixtures("loopback_only")


@pytest.fixture
def moderate(serve):
    def moderate(service, given, key="secret"):
        address = f"{serve(service, 'secret')}/v1"
        with openai.OpenAI(base_url=address, api_key=key, max_retries=0, _strict_response_validation=True) as client:
            return client.moderations.create(input=given, model="omni-moderation-latest")

    return moderate


def test_each_kind_gives_its_category_and_the_others_are_unjudged(moderate, moderator):
    reply = moderate(moderator, ["tu idiot", "kill you", "vermin log", "nudes yaar", "mast hai", ""])
    results = [result.model_dump(by_alias=True) for result in reply.results]
    judged = ["harassment", "harassment/threatening", "hate", "sexual"]
    flagged = [[name for name, is_flagged in result["categories"].items() if is_flagged] for result in results]
    assert flagged[:5] == [[category] for category in judged] + [[]]
    assert [result["flagged"] for result in results[:5]] == [True] * 4 + [False]
    assert results[0]["category_scores"]["harassment"] > 0.5
    assert [name for name, types in results[0]["category_applied_input_types"].items() if types] == judged
    assert reply.model == f"khichdi-{moderator.fingerprint}"


def test_a_string_or_the_parts_of_a_message_give_one_result(moderate, moderator):
    for given in ("ok idiot", [{"type": "text", "text": "ok"}, {"type": "text", "text": "idiot"}]):
        assert [result.flagged for result in moderate(moderator, given).results] == [True]


def test_a_users_model_serves_once_its_harmful_class_is_known_and_by_its_threshold(moderate, folder):
    with pytest.raises(openai.BadRequestError, match="--harmful"):
        moderate(Service.of(folder, "cpu"), "idiot")
    service = Service.of(folder, "cpu", harmful="bad")
    (result,) = moderate(service, "idiot").results
    assert result.flagged
    assert not any(result.category_applied_input_types.model_dump().values())
    lenient = replace(service, model=service.model.with_threshold(0, Threshold(0, 1.01, 0, 0)))
    assert not moderate(lenient, "idiot").results[0].flagged


def test_an_image_and_a_wrong_key_raise_the_clients_own_errors(moderate, moderator):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}
    with pytest.raises(openai.BadRequestError, match="cannot judge an image"):
        moderate(moderator, [{"type": "text", "text": "mast"}, image])
    with pytest.raises(openai.AuthenticationError) as refusal:
        moderate(moderator, "mast", key="wrong")
    assert refusal.value.code == "invalid_api_key"


def test_malformed_and_oversized_input_is_refused(serve, moderator):
    url = f"{serve(moderator)}/v1/moderations"
    for given in (None, [], 1, [["a"]], ["a", 1], [{"type": "text"}]):
        assert "input must be" in requests.post(url, json={"input": given}).json()["error"]["message"]
    for given in (["a"] * 1001, "a" * 2**20):
        reply = requests.post(url, json={"input": given})
        assert (reply.status_code, reply.json()["error"]["type"]) == (413, "invalid_request_error")
