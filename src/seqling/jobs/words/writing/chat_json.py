"""Reads a chat that was exported as JSON, as Telegram, Slack, Discord and Messenger do it."""

import html
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from seqling.errors import NotProseError
from seqling.jobs.words.privacy.secrets import HIDDEN
from seqling.jobs.words.writing.passages import Author, Passage, Writing
from seqling.jobs.words.writing.replies import QUOTED_LINES
from seqling.reading.account import Account
from seqling.text.units import composed, without_surrogates

Message = Mapping[str, Any]

_TEXT_KEYS = ("text", "content", "body")
_AUTHOR_KEYS = (
    *("user_profile", "from", "sender_name", "senderName", "sender", "author", "creator"),
    *("user_name", "username", "user"),
)
_NAME_KEYS = ("real_name", "name", "displayName", "username")
_NOT_TYPED_BY_SENDER = re.compile(r"(?i)forward|subtype|bot_id")  # As a part of a key.
_PROSE_STYLES = ("bold", "italic", "underline", "plain")
_SLACK_MARKUP = re.compile(r"<(?:[@#!]|\w+:)[^<>]*>|(?<![\w:]):[a-z_+-][\w+-]*:")
_CODE = re.compile(r"(?s)```.*?```|`[^`\n]*`")
# ">>>" quotes the rest of a message, and ">" one line.
_QUOTATION = re.compile(r"(?m)^[ \t]*(?:>>>(?s:.*)|>.*)")


def parse_json(lines: list[str]) -> Any:
    """Return the value of a JSON text, a list for JSON Lines, or None for any other text."""
    first_line = next((line.lstrip() for line in lines if line.strip()), "")
    if first_line.startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            return json.loads("\n".join(lines))
        with suppress(ValueError, RecursionError):
            return [json.loads(line) for line in lines if line.strip()]
    return None


def read_json_chat(chat: Any, account: Account) -> Writing:
    """Return the messages, which are the objects with a text, wherever they are listed."""
    writing = Writing(account)
    messages = list(_find_messages(chat))
    if not messages:
        cause = "not valid JSON" if chat is None else "JSON, but not a chat's messages"
        raise NotProseError(f"{account.name} is {cause}. Export it again, or save it as text.")
    for message in messages:
        text = _text_of(message)
        if not text or _is_not_typed_by_sender(message):
            writing.left_out["notices, forwards and media"] += 1
            continue
        name = _name_of(message)
        if "timestamp_ms" in message:  # Messenger writes each byte of UTF-8 as a character.
            with suppress(UnicodeError):
                text, name = text.encode("latin-1").decode(), name.encode("latin-1").decode()
        if "ts" in message or "user" in message:  # Slack
            text = html.unescape(_SLACK_MARKUP.sub(HIDDEN, text))
        text, quotation_count = _QUOTATION.subn("", _CODE.sub(HIDDEN, text))
        writing.left_out[QUOTED_LINES] += quotation_count
        lines = composed(without_surrogates(text)).split("\n")
        writing.passages.append(Passage([lines], Author(composed(without_surrogates(name)))))
    return writing


def _is_not_typed_by_sender(message: Message) -> bool:
    # A forward from a deleted account has the key, with null.
    return any(_NOT_TYPED_BY_SENDER.search(key) and message[key] is not False for key in message)


def _find_messages(chat: Any) -> Iterator[Message]:
    """Yield the messages in order. One inside another is a quotation, and is passed over."""
    stack = [chat]
    while stack:
        value = stack.pop()
        if isinstance(value, list):
            stack += reversed(value)
        elif isinstance(value, dict):
            if any(isinstance(value.get(key), str | list) for key in _TEXT_KEYS):
                yield value
            else:
                stack += reversed(value.values())


def _text_of(message: Message) -> str:
    text = next((message[key] for key in _TEXT_KEYS if message.get(key)), "")
    return "".join(map(_text_of_part, text if isinstance(text, list) else [text]))


def _text_of_part(part: Any) -> str:
    """Return the text of one part of a formatted message, or HIDDEN for a link, code and so on."""
    if isinstance(part, dict) and part.get("type") in _PROSE_STYLES:
        part = part.get("text")
    return part if isinstance(part, str) else HIDDEN


def _name_of(message: Message) -> str:
    """Return the name of a message's author, or "" if it gives none."""
    for key in _AUTHOR_KEYS:
        author = message.get(key)
        if isinstance(author, dict):
            author = next((author[key] for key in _NAME_KEYS if author.get(key)), None)
        if author and isinstance(author, str | int):
            return " ".join(str(author).split())
    return ""
