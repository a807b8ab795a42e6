"""The files of a Twitter archive, such as tweets.js: JSON that a script assigns to a variable."""

import re
from typing import Any

from khichdi.tables.exports.export import Export
from khichdi.tables.nested import Field, items_of
from khichdi.tables.table import Table

_ASSIGNMENT = re.compile(r"\s*(?:window\.YTD|Grailbird\.data)\.[\w.]+\s*=")
_DIRECT_MESSAGES = Field(("dmConversation", "messages", "messageCreate"))


class Twitter(Export):
    text_columns = ("tweet.full_text", "like.fullText", "noteTweet.core.text")

    def json_in(self, text: str) -> str:
        assignment = _ASSIGNMENT.match(text)
        if not assignment:
            return text
        line_ends = "\n" * assignment[0].count("\n")  # so that a message gives the right line
        return line_ends + text[assignment.end() :].rstrip().removesuffix(";")

    def records_in(self, document: Any) -> list[Any] | None:
        """A row for each direct message. Tweets are rows as they stand."""
        if not isinstance(document, list) or not document or not all(map(_is_conversation, document)):
            return None
        return [
            {"conversationId": conversation.get("conversationId")} | message
            for conversation in (record["dmConversation"] for record in document)
            for message in items_of(_DIRECT_MESSAGES.value_in(conversation))
            if isinstance(message, dict)
        ]

    def wrote(self, table: Table) -> bool:
        return any(field.name in self.text_columns for field in table.fields.values())


def _is_conversation(record: Any) -> bool:
    return isinstance(record, dict) and isinstance(record.get("dmConversation"), dict)
