"""Reads the messages of an exported chat, each with its speaker."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from seqling.errors import NotTextError
from seqling.jobs.words.privacy.secrets import HIDDEN
from seqling.jobs.words.writing.passages import Passage, Writing
from seqling.reading.texts import Document
from seqling.text.units import composed

_TIME = r"\d{1,2}[:.]\d\d(?:[:.]\d\d)?(?:\s?[AaPp]\.?\s?[Mm]\.?)?"
_DATE = r"\d{1,4}[./-] ?\d{1,2}[./-] ?\d{1,4}\.?,?[ T]"
_TIMESTAMP = re.compile(
    rf"\u200e?(?:\[(?:{_DATE})?{_TIME}\]|{_DATE}{_TIME}(?: -)?|{_TIME}(?= <))\s+"
)
_SPEAKER = re.compile(r"<(?P<irc>[^>]{1,40})> |(?P<whatsapp>[^:]{1,40}): ")
# What the app itself writes in place of a message.
_PLACEHOLDER = re.compile(
    r"<[^>]*>|\u200e.*|.* \(file attached\)|null|(This message was|You) deleted( this message)?\.?"
    r"|(image|video|audio|sticker|GIF|document) omitted"
)
_EDITED_NOTE = r"\s*\u200e?<This message was edited>"
_SNIFFED_LINES = 200
_PROSE_STYLES = ("bold", "italic", "underline", "plain")


def is_chat(lines: Sequence[str]) -> bool:
    """Return whether these lines are a chat, as WhatsApp exports one or an IRC client logs one."""
    sample = [line for line in lines[:_SNIFFED_LINES] if line.strip()]
    return sum(map(_starts_message, sample)) > len(sample) / 3


def _starts_message(line: str) -> bool:
    timestamp = _TIMESTAMP.match(line)
    return bool(timestamp and _SPEAKER.match(line, timestamp.end()))


def read_chat(document: Document) -> Writing:
    """Return the messages of a chat in plain text."""
    writing = Writing(document.account)
    message_lines: list[str] | None = None  # Of the latest message, unless it was left out.
    for line in document.lines:
        timestamp = _TIMESTAMP.match(line)
        if not timestamp:  # The latest message goes on.
            if message_lines is not None:
                message_lines.append(line)
            continue
        speaker = _SPEAKER.match(line, timestamp.end())
        text = re.sub(_EDITED_NOTE, "", line[speaker.end() :]) if speaker else ""
        if speaker and text and not _PLACEHOLDER.fullmatch(text):
            message_lines = [text]
            writing.passages.append(Passage([message_lines], speaker["irc"] or speaker["whatsapp"]))
        else:
            message_lines = None
            writing.left_out["notices and media"] += 1
    return writing


def read_json_chat(document: Document) -> Writing:
    """Return the messages in JSON from Telegram, Slack or any app that lists texts and senders."""
    writing = Writing(document.account)
    try:
        chat = json.loads("\n".join(document.lines))
        messages = chat["messages"] if isinstance(chat, dict) else chat
        for message in messages:
            text = _text_of(message)
            if "forwarded_from" in message or "subtype" in message or not text:
                writing.left_out["notices, forwards and media"] += 1
            else:
                writing.passages.append(Passage([composed(text).split("\n")], _author_of(message)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise NotTextError(
            f"{document.account.name} is JSON, but not a chat's messages. Save its prose as text."
        ) from None
    return writing


def _text_of(message: Mapping[str, Any]) -> str:
    text = message.get("text") or message.get("content") or ""
    return "".join(map(_text_of_part, text)) if isinstance(text, list) else text


def _text_of_part(part: str | Mapping[str, str]) -> str:
    """Return the text of one part of a formatted message, or HIDDEN for a link, code and so on."""
    if isinstance(part, str):
        return part
    return part["text"] if part["type"] in _PROSE_STYLES else HIDDEN


def _author_of(message: Mapping[str, Any]) -> str:
    author = next((message[key] for key in ("from", "user", "author") if key in message), "")
    return str(author.get("name", "") if isinstance(author, dict) else author)
