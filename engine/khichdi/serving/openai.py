"""OpenAI's moderation API: `POST /v1/moderations`."""

from secrets import token_hex
from typing import Any

from fastapi import HTTPException

from khichdi.serving.batching import Lanes
from khichdi.serving.judges import ABUSE, UNKNOWN_HARM, Judge
from khichdi.serving.reloading import Live
from khichdi.serving.replies import as_json
from khichdi.serving.routes import Request, Route, Routes
from khichdi.serving.schemas import Json, Query

# Clients expect every category. A threat does not stand in for `violence`, which also covers depicting it.
_KIND_OF_CATEGORY = {
    "harassment": "insult",
    "harassment/threatening": "threat",
    "hate": "hate",
    "hate/threatening": None,
    "illicit": None,
    "illicit/violent": None,
    "self-harm": None,
    "self-harm/instructions": None,
    "self-harm/intent": None,
    "sexual": "sexual",
    "sexual/minors": None,
    "violence": None,
    "violence/graphic": None,
}


class OpenAI:
    def __init__(self, live: Live, lanes: Lanes) -> None:
        self._live = live
        self._lanes = lanes

    def routes(self) -> Routes:
        return {("POST", "/v1/moderations"): Route(self._moderate, _word_refusal, takes_key=True)}

    async def _moderate(self, request: Request) -> bytes:
        fields = await request.fields()
        query = Query(_texts_of(fields.get("input"))).checked()
        judges = self._live.service.judges
        if ABUSE not in judges:
            raise HTTPException(400, UNKNOWN_HARM)
        results = await self._lanes.ask(query)
        return as_json(
            {
                "id": f"modr-{token_hex(16)}",
                "model": f"khichdi-{results[0]['fingerprint']}",
                "results": [_moderation(result, judges) for result in results],
            }
        )


def _texts_of(given: Any) -> list[str]:
    """Each string is a text. A list of objects holds the parts of one message."""
    inputs = given if isinstance(given, list) and given else [given]
    if all(isinstance(text, str) for text in inputs):
        return inputs
    return ["\n".join(map(_text_of_part, inputs))]


def _text_of_part(part: Any) -> str:
    match part:
        case {"type": "text", "text": str(text)}:
            return text
        case {"type": "image_url"}:
            raise HTTPException(400, "this model cannot judge an image: send only text")
    raise HTTPException(400, 'input must be a string, or a list of strings or of {"type": "text", "text": "..."}')


def _moderation(result: Json, judges: dict[str, Judge]) -> Json:
    flags, scores, input_types = {}, {}, {}
    for category, kind in _KIND_OF_CATEGORY.items():
        judge = judges.get(kind) if kind else None
        flags[category] = judge.is_flagged(result) if judge else False
        scores[category] = judge.probability(result) if judge else 0.0  # clients take no null
        input_types[category] = ["text"] if judge else []
    return {
        "flagged": judges[ABUSE].is_flagged(result),
        "categories": flags,
        "category_scores": scores,
        "category_applied_input_types": input_types,
    }


def _word_refusal(refusal: HTTPException) -> Json:
    error_type = "server_error" if refusal.status_code >= 500 else "invalid_request_error"
    code = "invalid_api_key" if refusal.status_code == 401 else None
    return {"error": {"message": refusal.detail, "type": error_type, "param": None, "code": code}}
