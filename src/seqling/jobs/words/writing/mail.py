"""Reads mailboxes and single messages, and keeps of each message only what its sender wrote."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from email import message_from_bytes
from email.errors import MessageError
from email.header import decode_header
from email.message import Message
from email.policy import Compat32
from email.utils import getaddresses
from itertools import chain
from pathlib import PurePath

import webencodings

from seqling import limits
from seqling.errors import DataError
from seqling.jobs.words.privacy.announcements import mentions_password
from seqling.jobs.words.writing.folders import folder_of_file, folder_of_labels
from seqling.jobs.words.writing.mail_html import RULE, mail_html_lines
from seqling.jobs.words.writing.passages import (
    Author,
    Passage,
    Writing,
    split_into_blocks,
)
from seqling.jobs.words.writing.replies import Envelope, has_quote_marks, senders_lines
from seqling.reading.account import Account
from seqling.reading.lines import too_large_error
from seqling.text.units import composed, without_surrogates

_COMMON_HEADER = re.compile(
    rb"(?im)^(from|to|subject|date|message-id|received|mime-version|content-type|return-path"
    rb"|delivered-to|x-[\w-]+):"
)
_ANY_HEADER = re.compile(rb"[\w-]+:[ \t]")
_APPLE_LENGTH = re.compile(rb"(\d{1,10}) *\r?\n")  # The first line of an .emlx file.
# The line that starts each message of a mailbox is followed by a header.
_MAILBOX_SEPARATOR = re.compile(rb"\nFrom [^\n]{0,200}\n(?=>?[\w-]{1,80}:)")
_MAX_SEPARATOR_BYTES = 300
_MAX_HEADER_CHARACTERS = 2000
_REPLY_HEADERS = ("in-reply-to", "references", "x-forwarded-message-id")
_REPLY_PREFIX = re.compile(r"\W*\w{1,12}\.?\s?[:：]")  # Such as "Re:", "WG:" and "转发：".
# Only the server that delivers a message adds these.
_DELIVERY_HEADERS = ("delivered-to", "x-original-to", "authentication-results", "received-spf")
# For these labels, the standard asks for more characters than `webencodings` gives.
_WIDER_CODECS = {"gbk": "gb18030", "iso-2022-jp": "iso2022_jp_ext"}
_QUESTION = re.compile(r"[^.!?。！？]{0,200}[?？؟]")
_USUAL_WRAP_WIDTH = 72
_FAULTS = (LookupError, MessageError, TypeError, ValueError)


class _ShortHeaders(Compat32):
    """Leaves headers as they were written, but cuts long ones, which are slow to parse."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        """Return a header's value. A byte outside ASCII stays a surrogate."""
        return value[:_MAX_HEADER_CHARACTERS]


def detect_mail_format(first_bytes: bytes, suffix: str) -> str | None:
    """Return "mbox" for a mailbox, "mail" for a single message, and None for any other file."""
    # A Maildir's messages have no suffix, and are known by their headers.
    start = first_bytes.removeprefix(b"\xef\xbb\xbf").lstrip()
    start = re.sub(rb"\r\n?", b"\n", start)
    header_block, _, _ = start.partition(b"\n\n")
    names = {name.lower() for name in _COMMON_HEADER.findall(header_block)}
    # Minutes and notes may well begin with a date and a subject.
    has_headers = len(names) >= 2 and bool(names - {b"date", b"subject", b"to"})
    if start.startswith(b"From ") and (has_headers or suffix == ".mbox"):
        return "mbox"
    length = _APPLE_LENGTH.match(start)
    if _ANY_HEADER.match(start, length.end() if length else 0):
        return "mail" if has_headers or suffix in (".eml", ".emlx") else None
    return None


def read_mail(
    blocks: Iterator[bytes], name: str, mail_format: str, encoding: str | None
) -> Writing:
    """Return a passage for each message in a file of the format that `detect_mail_format` gave.

    `encoding` is that of any message which names none.
    """
    writing = Writing(Account(name, {"format": mail_format}), is_mail=True)
    folder = folder_of_file(PurePath(name), is_mailbox=mail_format == "mbox")
    start = next(blocks).removeprefix(b"\xef\xbb\xbf").lstrip()
    character_count = 0
    blocks = chain([b"\n", start], blocks)
    if b"\n" not in start:  # An old Mac's lines end in CR.
        blocks = (block.replace(b"\r", b"\n") for block in blocks)
    for data in _split_messages(blocks, is_mailbox=mail_format == "mbox"):
        passage = Passage([], Author(), folder)
        try:
            _read_message(data, passage, encoding or "utf-8", writing.left_out)
        except (DataError, RecursionError):
            writing.left_out["messages with too long a line or too deep a nesting"] += 1
        except _FAULTS:
            writing.left_out["messages that cannot be decoded"] += 1
        # Even a message that cannot be read shows that its sender wrote some of the mail.
        writing.passages.append(passage)
        character_count += sum(map(len, chain.from_iterable(passage.blocks)))
        if character_count > limits.UNPACKED_BYTES:
            raise too_large_error(name)
    return writing


def _split_messages(blocks: Iterable[bytes], is_mailbox: bool) -> Iterator[bytes]:
    """Yield each message of a mailbox, or the one of any other file, in bounded memory.

    A message past the size limit is cut. Its text comes before the attachments that make it large.
    """
    message = bytearray()
    unsearched = b""
    for block in blocks:
        text = unsearched + block
        *finished, unsearched = _MAILBOX_SEPARATOR.split(text) if is_mailbox else [text]
        for end in finished:
            if (message := message + end).strip():
                yield bytes(message)
            message = bytearray()
        # A separator may lie across two blocks.
        if len(message) < limits.MESSAGE_BYTES:
            message += unsearched[:-_MAX_SEPARATOR_BYTES]
        unsearched = unsearched[-_MAX_SEPARATOR_BYTES:]
    yield bytes(message + unsearched)


def _read_message(data: bytes, passage: Passage, encoding: str, left_out: Counter[str]) -> None:
    """Fill in a passage with what the sender wrote, and count everything else in `left_out`."""
    data = data.lstrip()
    if length := _APPLE_LENGTH.match(data):  # Apple Mail's own notes follow the message.
        data = data[length.end() :].rpartition(b"<?xml")[0] or data[length.end() :]
    message = message_from_bytes(data, policy=_ShortHeaders())
    passage.author = _sender_of(message, encoding)
    if "x-gmail-labels" in message:
        passage.folder = folder_of_labels(_decoded(message["x-gmail-labels"], encoding).split(","))
    if passage.folder == "unknown" and any(name in message for name in _DELIVERY_HEADERS):
        passage.folder = "received"
    subject = _decoded(message.get("subject", ""), encoding)
    is_reply = any(name in message for name in _REPLY_HEADERS) or _REPLY_PREFIX.match(subject)
    envelope = Envelope(passage.author, _people(message, "to", encoding), bool(is_reply))

    lines, wrap_width = _body_lines(message, encoding, left_out)
    kept = senders_lines(lines, envelope, left_out)
    if mentions_password(subject) or _asks_for_password(set(lines).difference(kept)):
        left_out["messages about passwords"] += 1
    else:
        passage.blocks = split_into_blocks(kept, wrap_width)


def _asks_for_password(quoted_lines: Iterable[str]) -> bool:
    lines = (line for line in quoted_lines if any(mark in line for mark in "?？؟"))
    return any(any(map(mentions_password, _QUESTION.findall(line[:1000]))) for line in lines)


def _people(message: Message, header: str, encoding: str) -> list[Author]:
    parts = getaddresses([_decoded_bytes(value, encoding) for value in message.get_all(header, [])])
    return [
        Author(_decoded(name, encoding), address.casefold())
        for name, address in parts
        if "@" in address
    ]


def _sender_of(message: Message, encoding: str) -> Author:
    """Return the one sender of a message, or else an unknown author."""
    senders = _people(message, "from", encoding)
    if not senders:  # Some programs give a colleague's name alone.
        return Author(name=_decoded(message.get("from", ""), encoding).strip('" '))
    return senders[0] if len(senders) == 1 else Author()


def _decoded_bytes(value: str, encoding: str) -> str:
    return value.encode(errors="surrogateescape").decode(encoding, "replace")


def _decoded(header: str, encoding: str) -> str:
    """Return a header as text. It may have encoded words (RFC 2047), or bytes outside ASCII."""
    if not header.isascii():
        return composed(_decoded_bytes(header, encoding))
    with suppress(*_FAULTS):
        header = "".join(
            part if isinstance(part, str) else _decode(part, charset, encoding)
            for part, charset in decode_header(header)
        )
    return composed(" ".join(header.split()))


def _decode(data: bytes, charset: str | None, default: str) -> str:
    """Decode by the WHATWG labels, in which a name such as gb2312 means what senders mean by it."""
    if charset == "us-ascii":  # Programs write this when they know no better.
        with suppress(UnicodeError):
            return data.decode(default)
    codec = charset or default
    if charset and (known := webencodings.lookup(charset)) and known.name != "replacement":
        codec = _WIDER_CODECS.get(known.name, known.codec_info.name)
    return without_surrogates(data.decode(codec))


def _body_lines(
    message: Message, encoding: str, left_out: Counter[str]
) -> tuple[list[str], int | None]:
    """Return the lines of a message's text, and the width at which they may be wrapped."""
    bodies = _bodies(message)
    part_count = sum(not part.is_multipart() for part in message.walk())
    left_out["attachments"] += part_count - len(bodies)
    lines = []
    if (plain := bodies.get("plain")) is not None:
        lines = _unescaped(_checked(_text_of(plain, encoding).split("\n")))
        if str(plain.get_param("format")).lower() == "flowed":
            lines = _unflowed(lines, deletes_space=str(plain.get_param("delsp")).lower() == "yes")
    if "html" in bodies:
        from_html = _checked(mail_html_lines(_text_of(bodies["html"], encoding)))
        shows_more = RULE in from_html or (
            has_quote_marks(from_html) and not has_quote_marks(lines)
        )
        if plain is None or shows_more:
            return from_html, None
    return lines, _USUAL_WRAP_WIDTH


def _bodies(part: Message) -> dict[str, Message]:
    """Return a message's first text, as "plain", as "html", or as both if they are alternatives."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        is_attached = part.get_content_disposition() == "attachment" or part.get_filename()
        is_text = part.get_content_type() in ("text/plain", "text/html")
        return {part.get_content_subtype(): part} if is_text and not is_attached else {}
    bodies: dict[str, Message] = {}
    for child in part.get_payload():
        assert isinstance(child, Message)
        if not bodies or part.get_content_subtype() == "alternative":
            bodies = _bodies(child) | bodies
    return bodies


def _text_of(part: Message, encoding: str) -> str:
    data = part.get_payload(decode=True)
    assert isinstance(data, bytes)
    return composed(re.sub(r"\r\n?", "\n", _decode(data, part.get_content_charset(), encoding)))


def _checked(lines: list[str]) -> list[str]:
    if max(map(len, lines)) > limits.LINE_CHARACTERS:
        raise DataError("A line is too long.")
    return lines


def _unescaped(lines: list[str]) -> list[str]:
    """Remove the > that a mailbox puts before "From ", unless the line is within a quotation."""
    padded = ["", *lines, ""]
    return [
        line[1:] if line.startswith(">From ") and ">" not in (before[:1], after[:1]) else line
        for before, line, after in zip(padded, lines, padded[2:], strict=False)
    ]


def _unflowed(lines: list[str], deletes_space: bool) -> list[str]:
    """Join each line that ends in a space to the next, if neither is quoted (RFC 3676)."""
    paragraphs: list[list[str]] = []
    goes_on = False
    for line in lines:
        is_joinable = not line.startswith(">") and line != "-- "
        if not (goes_on and is_joinable and line):
            paragraphs.append([])
        line = line.removeprefix(" ")
        goes_on = is_joinable and line.endswith(" ")
        paragraphs[-1].append(line[:-1] if goes_on and deletes_space else line)
    return ["".join(parts) for parts in paragraphs]
