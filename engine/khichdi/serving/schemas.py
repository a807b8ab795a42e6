"""What the server takes and gives, and its limits. OpenAPI is built from these."""

import json
from typing import Any, Literal, NamedTuple

from fastapi import HTTPException
from pydantic import BaseModel, Field

from khichdi.tables.table import LONGEST_TEXT

LIMITS = {
    "body_bytes": 2**20,
    "body_seconds": 10,
    "text_characters": LONGEST_TEXT,
    "texts": 1000,
    "texts_with_reasons": 32,
    "perspective_bytes": 20 * 1024,
    "perspective_spans": 100,
    "queued_texts": 5000,
    "queued_characters": 5_000_000,
    "connections": 1000,
    "shutdown_seconds": 8,  # Docker kills after 10
}
_SMALL_CHARACTERS = 20_000
_SMALL_CHARACTERS_WITH_REASONS = 2_000
Json = dict[str, Any]
Label = str | bool | int | float
REQUEST_SCHEMA = {
    "type": "object",
    "description": "Give text or texts.",
    "properties": {
        "text": {"type": "string"},
        "texts": {"type": "array", "items": {"type": "string"}, "maxItems": LIMITS["texts"]},
        "explain": {"type": "boolean", "default": False, "description": "Add the words that drove each label."},
        "mask": {"type": "boolean", "default": False, "description": "Add the text with its harmful words starred."},
    },
    "oneOf": [{"required": ["text"]}, {"required": ["texts"]}],
    "additionalProperties": False,
}


class Extras(NamedTuple):
    """What a result holds beside its labels."""

    explain: bool = False
    mask: bool = False
    language: bool = False  # its code, as ready:languages detects it

    @property
    def weighs_words(self) -> bool:
        """That scores a text many times over."""
        return self.explain or self.mask


class Query(NamedTuple):
    texts: list[str]
    extras: Extras = Extras()
    is_single: bool = False

    @classmethod
    def read(cls, body: bytes) -> "Query":
        """Not by pydantic, which refuses half an emoji and quotes the comment in its errors."""
        try:
            fields = json.loads(body)
        except (ValueError, RecursionError):
            raise HTTPException(400, 'the body is not JSON: send {"text": "..."}') from None
        if not isinstance(fields, dict) or fields.keys() - {"explain", "mask"} not in ({"text"}, {"texts"}):
            raise HTTPException(
                422, 'send an object with "text" or "texts", and no other field but "explain" and "mask"'
            )
        is_single = "text" in fields
        texts: Any = [fields["text"]] if is_single else fields["texts"]
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise HTTPException(422, '"text" must be a string, and "texts" a list of strings')
        extras = Extras(explain=fields.get("explain", False), mask=fields.get("mask", False))
        if not all(isinstance(is_wanted, bool) for is_wanted in extras):
            raise HTTPException(422, '"explain" and "mask" must be true or false')
        return cls(texts, extras, is_single=is_single).checked()

    def checked(self) -> "Query":
        """Against the limits."""
        count = len(self.texts)
        if self.extras.weighs_words and count > LIMITS["texts_with_reasons"]:
            most = LIMITS["texts_with_reasons"]
            raise HTTPException(413, f"{count:,} texts, and the limit is {most:,} with reasons or masking")
        if count > LIMITS["texts"]:
            raise HTTPException(413, f"{count:,} texts, and the limit is {LIMITS['texts']:,}")
        if max(map(len, self.texts), default=0) > LIMITS["text_characters"]:
            raise HTTPException(413, f"a text is over the limit of {LIMITS['text_characters']:,} characters")
        return self

    @property
    def characters(self) -> int:
        return sum(map(len, self.texts))

    @property
    def is_small(self) -> bool:
        return self.characters <= (_SMALL_CHARACTERS_WITH_REASONS if self.extras.weighs_words else _SMALL_CHARACTERS)


class Span(BaseModel):
    word: str = Field(description="As it was written.")
    start: int = Field(description="In Unicode code points.")
    end: int
    start_utf16: int = Field(description="In UTF-16 units, as JavaScript, Java and Kotlin index a string.")
    end_utf16: int


class Reason(Span):
    weight: float = Field(description="The fall in the label's log-odds without the word.")
    label: Label | None = Field(None, description="In a multi-label task: the label that the word speaks for.")
    rule: str | None = Field(
        None,
        description='If a rule matched here: "flag PHRASE as LABEL", of weight 1, or "ignore PHRASE", of weight 0.',
    )


class TaggedWord(Span):
    tag: Label
    confidence: float


class CutOff(BaseModel):
    label: str = Field(description="As a key of probabilities.")
    probability: float = Field(description="From which the label is given, to this text.")
    set_by: Literal["threshold", "training"]


class Prediction(BaseModel):
    label: Label = Field(description="In a multi-label task: the labels joined by commas, or none.")
    labels: list[Label] | None = Field(None, description="In a multi-label task: the same, as a list.")
    probability: float
    probabilities: dict[str, float]
    review: Literal["doubtful", "unknown"] | None
    reasons: list[Reason] | None = Field(None, description="With explain.")
    cut_offs: list[CutOff] | None = Field(None, description="With explain: why the answer may not be the likeliest.")


class Result(BaseModel):
    tasks: dict[str, Prediction] | None = Field(None, description="From a classifier.")
    masked: str | None = Field(None, description="With mask: the text, with its harmful words starred.")
    language: Label | None = Field(None, description="With words: the text's main language.")
    words: list[TaggedWord] | None = Field(None, description="From a tagger; with explain, from a classifier's too.")
    fingerprint: str = Field(description="Of the model that gave this result.")


class Results(BaseModel):
    results: list[Result] = Field(description="One for each of texts, in order.")
    fingerprint: str = Field(description="One model gives all of a request's results.")


class Threshold(BaseModel):
    label: Label
    least: float
    doubtful_from: float
    doubtful_to: float


class Task(BaseModel):
    labels: list[Label]
    threshold: Threshold | None
    multi_label: bool = False
    thresholds: list[Threshold] | None = Field(None, description="In a multi-label task, each label may have one.")


class Harmful(BaseModel):
    task: str
    labels: list[Label]


class BaseRate(BaseModel):
    task: str
    label: Label
    rate: float


class Model(BaseModel):
    kind: Literal["classifier", "tagger"]
    tasks: dict[str, Task]
    harmful: Harmful | None = Field(description="What masking and the moderation APIs take for abuse.")
    base_rates: list[BaseRate] = Field(description="Those that a user set. The probabilities are for them.")
    tags: list[Label]
    rules: int = Field(description="How many it has.")
    fingerprint: str = Field(description="Changes with the weights, a threshold or a rule.")
    limits: dict[str, int]


class Refusal(BaseModel):
    detail: str
