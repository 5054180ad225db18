"""Reads mailboxes and single messages, and keeps of each message only what its sender wrote."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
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
from seqling.jobs.words.writing.folders import folder_of_file, folder_of_labels
from seqling.jobs.words.writing.markup import mail_html_lines
from seqling.jobs.words.writing.passages import (
    Author,
    Folder,
    Passage,
    Writing,
    split_into_blocks,
)
from seqling.jobs.words.writing.replies import senders_lines
from seqling.reading.account import Account
from seqling.reading.lines import too_large_error
from seqling.text.units import composed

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
_USUAL_WRAP_WIDTH = 72
_UNREADABLE = "messages that are damaged or past a limit"


class _ShortHeaders(Compat32):
    """Leaves headers as they were written, but cuts long ones, which are slow to parse."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        """Return a header's value. A byte outside ASCII stays a surrogate."""
        return value[:_MAX_HEADER_CHARACTERS]


def detect_mail_format(first_bytes: bytes, suffix: str) -> str | None:
    """Return "mbox" for a mailbox, "mail" for a single message, and None for any other file."""
    # A Maildir's messages have no suffix, and are known by their headers.
    start = first_bytes.removeprefix(b"\xef\xbb\xbf").lstrip().replace(b"\r", b"")
    header_block, _, _ = start.partition(b"\n\n")
    has_headers = len({name.lower() for name in _COMMON_HEADER.findall(header_block)}) >= 2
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
    for data in _split_messages(chain([b"\n", start], blocks)):
        try:
            passage = _read_message(data, folder, encoding or "utf-8", writing.left_out)
        except (DataError, LookupError, MessageError, RecursionError, ValueError):
            writing.left_out[_UNREADABLE] += 1
            continue
        writing.passages.append(passage)
        character_count += sum(map(len, chain.from_iterable(passage.blocks)))
        if character_count > limits.UNPACKED_BYTES:
            raise too_large_error(name)
    return writing


def _split_messages(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield each message of a mailbox, or the one of any other file, in bounded memory.

    A message past the size limit is cut. Its text comes before the attachments that make it large.
    """
    message = bytearray()
    unsearched = b""
    for block in blocks:
        *finished, unsearched = _MAILBOX_SEPARATOR.split(unsearched + block)
        for end in finished:
            if (message := message + end).strip():
                yield bytes(message)
            message = bytearray()
        # A separator may lie across two blocks.
        if len(message) < limits.MESSAGE_BYTES:
            message += unsearched[:-_MAX_SEPARATOR_BYTES]
        unsearched = unsearched[-_MAX_SEPARATOR_BYTES:]
    yield bytes(message + unsearched)


def _read_message(data: bytes, folder: Folder, encoding: str, left_out: Counter[str]) -> Passage:
    """Return what the sender wrote in a message, and count everything else in `left_out`."""
    data = data.lstrip()
    if length := _APPLE_LENGTH.match(data):  # Apple Mail's own notes follow the message.
        data = data[length.end() :].rpartition(b"<?xml")[0] or data[length.end() :]
    message = message_from_bytes(data, policy=_ShortHeaders())
    sender = _sender_of(message, encoding)
    if "x-gmail-labels" in message:
        folder = folder_of_labels(_decoded(message["x-gmail-labels"], encoding).split(","))
    subject = _decoded(message.get("subject", ""), encoding)
    is_reply = any(name in message for name in _REPLY_HEADERS) or _REPLY_PREFIX.match(subject)

    lines, wrap_width = _body_lines(message, encoding, left_out)
    lines = senders_lines(lines, sender, bool(is_reply), left_out)
    return Passage(split_into_blocks(lines, wrap_width), sender, folder)


def _sender_of(message: Message, encoding: str) -> Author:
    """Return the one sender of a message, or else an unknown author."""
    parts = getaddresses([_decoded_bytes(value, encoding) for value in message.get_all("from", [])])
    senders = [(name, address) for name, address in parts if "@" in address]
    if not senders:  # Some programs give a colleague's name alone.
        return Author(name=_decoded(message.get("from", ""), encoding).strip('" '))
    if len(senders) > 1:
        return Author()
    [(name, address)] = senders
    return Author(_decoded(name, encoding), address.casefold())


def _decoded_bytes(value: str, encoding: str) -> str:
    return value.encode(errors="surrogateescape").decode(encoding, "replace")


def _decoded(header: str, encoding: str) -> str:
    """Return a header as text. It may have encoded words (RFC 2047), or bytes outside ASCII."""
    if not header.isascii():
        return composed(_decoded_bytes(header, encoding))
    parts = [
        part if isinstance(part, str) else _decode(part, charset, encoding, "replace")
        for part, charset in decode_header(header)
    ]
    return composed(" ".join("".join(parts).split()))


def _decode(data: bytes, charset: str | None, default: str, errors: str = "strict") -> str:
    """Decode by the WHATWG labels, in which a name such as gb2312 means what senders mean by it."""
    if charset is None or charset == "us-ascii":
        return data.decode(default, errors)
    known = webencodings.lookup(charset)
    return known.codec_info.decode(data, errors)[0] if known else data.decode(charset, errors)


def _body_lines(
    message: Message, encoding: str, left_out: Counter[str]
) -> tuple[list[str], int | None]:
    """Return the lines of a message's text, and the width at which they may be wrapped."""
    bodies: dict[str, Message] = {}
    for part in _leaves(message):
        is_attached = part.get_content_disposition() == "attachment" or part.get_filename()
        if part.get_content_type() in ("text/plain", "text/html") and not is_attached:
            bodies.setdefault(part.get_content_subtype(), part)
        else:
            left_out["attachments"] += 1
    if "html" in bodies:
        # Markup shows a quotation more surely than the plain copy does.
        lines, marks_quotation = mail_html_lines(_text_of(bodies["html"], encoding))
        if marks_quotation or "plain" not in bodies:
            return _checked(lines), None
    if "plain" not in bodies:
        return [], None
    plain = bodies["plain"]
    lines = _unescaped(_checked(_text_of(plain, encoding).split("\n")))
    if str(plain.get_param("format")).lower() == "flowed":
        lines = _unflowed(lines, deletes_space=str(plain.get_param("delsp")).lower() == "yes")
    return lines, _USUAL_WRAP_WIDTH


def _leaves(message: Message) -> Iterator[Message]:
    """Yield the parts of a message that have no parts, without entering an attached message."""
    if message.get_content_maintype() == "multipart" and message.is_multipart():
        for part in message.get_payload():
            assert isinstance(part, Message)
            yield from _leaves(part)
    else:
        yield message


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
