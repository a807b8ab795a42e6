"""Telegram Desktop's result.json, of one chat or of a whole account."""

from typing import Any

from khichdi.tables.exports.export import Export
from khichdi.tables.nested import items_of
from khichdi.tables.table import spell


class Telegram(Export):
    def records_in(self, document: Any) -> list[Any] | None:
        if _is_chat(document):
            return _messages_of(document)
        if not isinstance(document, dict):
            return None
        sections = [document[key] for key in ("chats", "left_chats") if isinstance(document.get(key), dict)]
        chats = [chat for section in sections for chat in items_of(section.get("list")) if _is_chat(chat)]
        if not chats:
            return None
        return [
            {"chat_id": chat.get("id"), "chat": chat.get("name")} | message
            for chat in chats
            for message in _messages_of(chat)
        ]


def _is_chat(chat: Any) -> bool:
    messages = chat.get("messages") if isinstance(chat, dict) else None
    if not isinstance(messages, list) or not all(isinstance(message, dict) for message in messages):
        return False
    return any("id" in message and "text" in message for message in messages)


def _messages_of(chat: dict[str, Any]) -> list[dict[str, Any]]:
    """Without the app's own entries, such as a member joining."""
    messages = (message for message in chat["messages"] if message.get("type") != "service")
    return [message | {"text": _joined(message.get("text"))} for message in messages]


def _joined(text: Any) -> str:
    """A mention, a link or bold type cuts a text into pieces."""
    return "".join(spell(piece.get("text") if isinstance(piece, dict) else piece) for piece in items_of(text))
