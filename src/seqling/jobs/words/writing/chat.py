"""Chat exports -> messages, each with its speaker."""

import json
import re
from collections.abc import Mapping, Sequence

from seqling.errors import NotTextError
from seqling.jobs.words.privacy.secrets import HIDDEN
from seqling.jobs.words.writing.passages import Passage, Writing
from seqling.reading.texts import Document
from seqling.text.units import composed

_TIME = r"\d{1,2}[:.]\d\d(?:[:.]\d\d)?(?:\s?[AaPp]\.?\s?[Mm]\.?)?"
_DATE = r"\d{1,4}[./-] ?\d{1,2}[./-] ?\d{1,4}\.?,?[ T]"
_STAMP = re.compile(rf"\u200e?(?:\[(?:{_DATE})?{_TIME}\]|{_DATE}{_TIME}(?: -)?|{_TIME}(?= <))\s+")
_SPEAKER = re.compile(r"<([^>]{1,40})> |([^:]{1,40}): ")
_NOT_WRITTEN = re.compile(
    r"<[^>]*>|\u200e.*|.* \(file attached\)|null|(This message was|You) deleted( this message)?\.?"
    r"|(image|video|audio|sticker|GIF|document) omitted"
)
_SNIFFED_LINES = 200


def is_chat(lines: Sequence[str]) -> bool:
    """WhatsApp's layouts, and logs of the kind that IRC keeps."""
    sample = [line for line in lines[:_SNIFFED_LINES] if line.strip()]
    stamps = ((line, _STAMP.match(line)) for line in sample)
    return (
        sum(bool(own and _SPEAKER.match(line, own.end())) for line, own in stamps) > len(sample) / 3
    )


def read_chat(document: Document) -> Writing:
    writing, is_open = Writing(document.account), False
    for line in document.lines:
        if stamp := _STAMP.match(line):
            speaker = _SPEAKER.match(line, stamp.end())
            text = line[speaker.end() :] if speaker else ""
            text = re.sub(r"\s*\u200e?<This message was edited>", "", text)
            is_open = bool(text) and not _NOT_WRITTEN.fullmatch(text)
            if speaker and is_open:
                writing.passages.append(Passage([[text]], speaker[1] or speaker[2]))
            else:
                writing.left_out["notices and media"] += 1
        elif is_open:
            writing.passages[-1].blocks[0].append(line)
    return writing


def read_json_chat(document: Document) -> Writing:
    """Telegram's export, Slack's, and others that list messages with a text and a sender."""
    writing = Writing(document.account)
    try:
        found = json.loads("\n".join(document.lines))
        for message in found["messages"] if isinstance(found, dict) else found:
            text = message.get("text") or message.get("content") or ""
            if isinstance(text, list):  # Its parts that are not plain are links, code and the like.
                text = "".join(own if isinstance(own, str) else _styled(own) for own in text)
            if "forwarded_from" in message or "subtype" in message or not text:
                writing.left_out["notices, forwards and media"] += 1
                continue
            author = next(
                (message[key] for key in ("from", "user", "author") if key in message), ""
            )
            author = author.get("name", "") if isinstance(author, dict) else author
            writing.passages.append(Passage([composed(text).split("\n")], str(author)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise NotTextError(
            f"{document.account.name} is JSON, but not a chat's messages. Save its prose as text."
        ) from None
    return writing


def _styled(part: Mapping[str, str]) -> str:
    return part["text"] if part["type"] in ("bold", "italic", "underline", "plain") else HIDDEN
