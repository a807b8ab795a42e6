"""Perspective's API: `comments:analyze`, `comments:suggestscore`, and the discovery document of Google's clients."""

import asyncio
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import ceil

from fastapi import HTTPException

from khichdi.errors import list_some
from khichdi.serving.batching import Lanes
from khichdi.serving.feedback import Feedback
from khichdi.serving.judges import ABUSE, UNKNOWN_HARM, Judge
from khichdi.serving.offsets import Utf16Offsets
from khichdi.serving.reloading import Live
from khichdi.serving.replies import as_json
from khichdi.serving.routes import Request, Route, Routes, field
from khichdi.serving.schemas import LIMITS, Extras, Json, Query

_VERSION = "v1alpha1"
_HARM_OF_ATTRIBUTE = {
    "TOXICITY": ABUSE,
    "INSULT": "insult",
    "THREAT": "threat",
    "IDENTITY_ATTACK": "hate",
    "SEXUALLY_EXPLICIT": "sexual",
}
_STATUS_NAMES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    408: "DEADLINE_EXCEEDED",
    501: "UNIMPLEMENTED",
    503: "UNAVAILABLE",
}
_SENTENCE_END = re.compile(r"(?:[.!?]\s|[।॥۔؟\n])[\s.!?।॥۔؟]*")


class Perspective:
    def __init__(self, live: Live, lanes: Lanes, feedback: Feedback | None) -> None:
        self._live = live
        self._lanes = lanes
        self._feedback = feedback

    def routes(self) -> Routes:
        analyze = Route(self._analyze, _word_refusal, takes_key=True)
        suggest_score = Route(self._suggest_score, _word_refusal, takes_key=True, is_timed=False)
        return {
            ("POST", f"/{_VERSION}/comments:analyze"): analyze,
            ("POST", f"/{_VERSION}/comments:suggestscore"): suggest_score,
            ("GET", "/$discovery/rest"): Route(_discovery, _word_refusal, needs_token=False, is_timed=False),
        }

    async def _analyze(self, request: Request) -> bytes:
        fields = await request.fields()
        text = _comment_in(fields)
        judges = self._judges_of(fields, "requestedAttributes")
        thresholds = {attribute: _threshold_of(fields, attribute) for attribute in judges}
        languages = _languages_in(fields)
        reply = _echo_of(fields)

        spans = _sentences(text) if field(fields, "spanAnnotations", bool) else [(0, len(text))]
        sentences = [text[start:end] for start, end in spans] if len(spans) > 1 else []
        query = Query([text, *sentences], Extras(language=not languages))
        whole, *by_sentence = await self._lanes.ask(query)

        offsets = Utf16Offsets(text)
        places = [{"begin": offsets.of(start), "end": offsets.of(end)} for start, end in spans]
        reply["attributeScores"] = {
            attribute: {
                "summaryScore": _score(judge.probability(whole)),
                "spanScores": _span_scores(
                    places, map(judge.probability, by_sentence or [whole]), thresholds[attribute]
                ),
            }
            for attribute, judge in judges.items()
            if judge.probability(whole) >= thresholds[attribute]
        }
        reply["languages"] = languages or [whole["language"]]
        if not languages:
            reply["detectedLanguages"] = reply["languages"]
        return as_json(reply)

    async def _suggest_score(self, request: Request) -> bytes:
        if self._feedback is None:
            raise HTTPException(501, "nothing was stored: to keep such scores, start the server with --feedback FILE")
        fields = await request.fields()
        row = {"text": _comment_in(fields)}
        for attribute, judge in self._judges_of(fields, "attributeScores").items():
            row |= _suggested_cell(fields, attribute, judge)
        reply = _echo_of(fields)
        await asyncio.to_thread(self._feedback.append, row)
        return as_json(reply)

    def _judges_of(self, fields: Json, name: str) -> dict[str, Judge]:
        """For each attribute that the field of this name holds."""
        by_harm = self._live.service.judges
        known = {attribute: by_harm[harm] for attribute, harm in _HARM_OF_ATTRIBUTE.items() if harm in by_harm}
        if not known:
            raise HTTPException(400, UNKNOWN_HARM)
        attributes = field(fields, name, dict) or {}
        unknown = [attribute for attribute in attributes if attribute not in known]
        if unknown or not attributes:
            cause = f"this model cannot judge {list_some(unknown)}" if unknown else f"{name} names no attribute"
            raise HTTPException(400, f"{cause}: choose from {', '.join(known)}")
        return {attribute: known[attribute] for attribute in attributes}


def _comment_in(fields: Json) -> str:
    text = field(fields, "comment.text", str)
    if not text:
        raise HTTPException(400, "comment.text is missing or empty")
    if len(text.encode(errors="surrogatepass")) > LIMITS["perspective_bytes"]:
        raise HTTPException(400, f"comment.text is over the limit of {LIMITS['perspective_bytes']:,} bytes")
    return text


def _threshold_of(fields: Json, attribute: str) -> float:
    path = f"requestedAttributes.{attribute}"
    if field(fields, f"{path}.scoreType", str) not in (None, "PROBABILITY"):
        raise HTTPException(400, f"{path}.scoreType must be PROBABILITY")
    return field(fields, f"{path}.scoreThreshold", float) or 0.0


def _languages_in(fields: Json) -> list[str]:
    """They are only given back: Coral sends English for any language that it does not know."""
    languages = field(fields, "languages", list) or []
    if not all(isinstance(language, str) for language in languages):
        raise HTTPException(400, "languages must be a list of strings")
    return languages


def _echo_of(fields: Json) -> Json:
    client_token = field(fields, "clientToken", str)
    return {"clientToken": client_token} if client_token else {}


def _sentences(text: str) -> list[tuple[int, int]]:
    """Starts and ends that cover the text. Past the limit, neighbours share a span."""
    starts = [0, *(match.end() for match in _SENTENCE_END.finditer(text) if match.end() < len(text))]
    sentences_in_a_span = ceil(len(starts) / LIMITS["perspective_spans"])
    return list(pairwise([*starts[::sentences_in_a_span], len(text)]))


def _score(probability: float) -> Json:
    return {"value": probability, "type": "PROBABILITY"}


def _span_scores(places: Sequence[Json], probabilities: Iterable[float], threshold: float) -> list[Json]:
    scored = zip(places, probabilities, strict=True)
    return [place | {"score": _score(probability)} for place, probability in scored if probability >= threshold]


def _suggested_cell(fields: Json, attribute: str, judge: Judge) -> Json:
    """The task's name and its class. A kind has a column of its own, as a list would deny the other kinds."""
    path = f"attributeScores.{attribute}.summaryScore.value"
    score = field(fields, path, float)
    if score is None or not 0 <= score <= 1:
        raise HTTPException(400, f"{path} must be a number from 0 to 1")
    is_harmful = score >= 0.5
    if not judge.harmless_labels:
        return {str(judge.harmful_labels[0]): is_harmful}
    labels = judge.harmful_labels if is_harmful else judge.harmless_labels
    if len(labels) > 1:
        raise HTTPException(400, f"nothing was stored, as this {attribute} may mean any of {list_some(labels)}")
    return {judge.task: labels[0]}


async def _discovery(request: Request) -> bytes:
    """It names the address by which the client came, as the client sends its comments and key there."""
    scheme = "https" if request.headers.get(b"x-forwarded-proto") == b"https" else "http"
    host = request.headers.get(b"host", b"localhost").decode("latin-1")
    methods = {
        name: {
            "id": f"commentanalyzer.comments.{name}",
            "path": f"{_VERSION}/comments:{name}",
            "httpMethod": "POST",
            "request": {"$ref": "Message"},
            "response": {"$ref": "Message"},
        }
        for name in ("analyze", "suggestscore")
    }
    return as_json(
        {
            "kind": "discovery#restDescription",
            "discoveryVersion": "v1",
            "name": "commentanalyzer",
            "version": _VERSION,
            "rootUrl": f"{scheme}://{host}/",
            "servicePath": "",
            "parameters": {"key": {"type": "string", "location": "query"}},
            "schemas": {"Message": {"id": "Message", "type": "object", "properties": {}}},
            "resources": {"comments": {"methods": methods}},
        }
    )


def _word_refusal(refusal: HTTPException) -> Json:
    status = _STATUS_NAMES.get(refusal.status_code, "INVALID_ARGUMENT")
    return {"error": {"code": refusal.status_code, "message": refusal.detail, "status": status}}
