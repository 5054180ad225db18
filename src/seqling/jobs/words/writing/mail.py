"""Reads mail, and keeps of each message only what its sender wrote."""

import mailbox
import re
from collections import Counter
from contextlib import closing
from email import message_from_binary_file, policy
from email.message import EmailMessage
from pathlib import Path
from typing import Any, cast

from seqling.jobs.words.writing.markup import html_lines
from seqling.jobs.words.writing.passages import Passage, Writing, split_into_blocks
from seqling.reading.account import Account
from seqling.text.units import composed

_COMMON_HEADER = re.compile(
    rb"(?im)^(from|to|subject|date|message-id|received|mime-version|content-type):"
)
_ANY_HEADER = re.compile(rb"[\w-]+:[ \t]")
_USUAL_WRAP_WIDTH = 72
# What follows one of these is a signature, a forwarded message or the message being answered.
_END_OF_SENDERS_TEXT = re.compile(
    r"(?im)^(?:-- ?$|_{10,}$|-{2,} ?\w+(?: \w+){1,2} ?-{2,}$|Begin forwarded message:"
    r"|Sent from my \w+|\*?(?:From|Von|De|Da|Van|От|发件人) ?[:：]"
    r".*\n(?:.*\n){0,2}\*?[\w ]{1,12}[:：])"
)
# "On Monday, someone wrote:", in any language, and perhaps wrapped.
_ATTRIBUTION = re.compile(r"(?m)^(?:.*\d.*\n)?.*[:：]\n\s*?(?=^ ?>)|^On .*\d.*(?:\n.*)? wrote:$")
_QUOTATION = re.compile(r"(?m)(?:^ {0,3}>.*\n?)+")


def detect_mail_format(path: Path, first_bytes: bytes) -> str | None:
    """Return "mbox" for a mailbox, "mail" for a single message, and None for any other file."""
    # A Maildir's messages have no suffix, and are known by their headers.
    header_block, _, _ = first_bytes.replace(b"\r", b"").partition(b"\n\n")
    has_headers = len({name.lower() for name in _COMMON_HEADER.findall(header_block)}) >= 2
    suffix = path.suffix.lower()
    if first_bytes.startswith(b"From ") and (has_headers or suffix == ".mbox"):
        return "mbox"
    if suffix == ".eml" or (has_headers and _ANY_HEADER.match(first_bytes)):
        return "mail"
    return None


def read_mail(path: Path, mail_format: str) -> Writing:
    """Return a passage for each message in a file of the format that `detect_mail_format` gave."""
    writing = Writing(Account(str(path), {"format": mail_format}), is_mail=True)
    if mail_format == "mail":
        with path.open("rb") as file:
            writing.passages.append(_passage_of(_parse_message(file), writing.left_out))
    else:
        with closing(mailbox.mbox(path, _parse_message, create=False)) as messages:
            for message in messages:
                writing.passages.append(_passage_of(cast(EmailMessage, message), writing.left_out))
    return writing


def _parse_message(file: Any) -> Any:
    return message_from_binary_file(file, policy=policy.default)


def _passage_of(message: EmailMessage, left_out: Counter[str]) -> Passage:
    """Return what the sender wrote in a message, and count everything else in `left_out`."""
    try:
        author = str(message["from"] or "")
        left_out["attachments"] += sum(1 for _ in message.iter_attachments())
        body = message.get_body(("plain", "html"))
        text = composed(body.get_content()).replace("\r\n", "\n") if body else ""
    except (LookupError, ValueError, AttributeError):
        left_out["messages that cannot be decoded"] += 1
        return Passage([])
    is_html = body is not None and body.get_content_subtype() == "html"
    if is_html:
        text = "\n".join(html_lines(text, left_out))
    lines = _senders_text(text, left_out).split("\n")
    return Passage(split_into_blocks(lines, None if is_html else _USUAL_WRAP_WIDTH), author)


def _senders_text(text: str, left_out: Counter[str]) -> str:
    """Return a message's text without its signature, forwarded messages and quotations."""
    if end := _END_OF_SENDERS_TEXT.search(text):
        text = text[: end.start()]
        left_out["signatures and forwards"] += 1
    text = _ATTRIBUTION.sub("\n", text)
    text, quotation_count = _QUOTATION.subn("\n", text)
    left_out["quotations"] += quotation_count
    return text
