"""Mail -> what each message's sender wrote in it."""

import mailbox
import re
from collections import Counter
from contextlib import closing
from email import message_from_binary_file, policy
from email.message import EmailMessage
from pathlib import Path
from typing import Any, cast

from seqling.jobs.words.writing.markup import html_lines
from seqling.jobs.words.writing.passages import Passage, Writing, blocks_of
from seqling.reading.account import Account
from seqling.text.units import composed

_HEADER = re.compile(
    rb"(?im)^(from|to|subject|date|message-id|received|mime-version|content-type):"
)
_FIELD = re.compile(rb"[\w-]+:[ \t]")
_USUAL_WIDTH = 72
# What follows one of these is a signature, a forwarded message or the message being answered.
_END_OF_OWN_WORDS = re.compile(
    r"(?im)^(?:-- ?$|_{10,}$|-{2,} ?\w+(?: \w+){1,2} ?-{2,}$|Begin forwarded message:"
    r"|Sent from my \w+|\*?(?:From|Von|De|Da|Van|От|发件人) ?[:：]"
    r".*\n(?:.*\n){0,2}\*?[\w ]{1,12}[:：])"
)
# "On Monday, someone wrote:", in any language, and perhaps wrapped.
_ATTRIBUTION = re.compile(r"(?m)^(?:.*\d.*\n)?.*[:：]\n\s*?(?=^ ?>)|^On .*\d.*(?:\n.*)? wrote:$")
_QUOTE = re.compile(r"(?m)(?:^ {0,3}>.*\n?)+")


def mail_format(path: Path, start: bytes) -> str | None:
    """A Maildir's messages have no suffix, and are known by their headers."""
    head = start.replace(b"\r", b"").partition(b"\n\n")[0]
    has_headers = len({name.lower() for name in _HEADER.findall(head)}) >= 2
    if start.startswith(b"From ") and (has_headers or path.suffix.lower() == ".mbox"):
        return "mbox"
    is_one = path.suffix.lower() == ".eml" or (has_headers and _FIELD.match(start))
    return "mail" if is_one else None


def read_mail(path: Path, format: str) -> Writing:
    writing = Writing(Account(str(path), {"format": format}), is_mail=True)

    def parsed(file: Any) -> Any:
        return message_from_binary_file(file, policy=policy.default)

    if format == "mail":
        with path.open("rb") as file:
            writing.passages.append(_passage(parsed(file), writing.left_out))
    else:
        with closing(mailbox.mbox(path, parsed, create=False)) as box:
            writing.passages += (_passage(cast(EmailMessage, own), writing.left_out) for own in box)
    return writing


def _passage(message: EmailMessage, left_out: Counter[str]) -> Passage:
    try:
        author = str(message["from"] or "")
        left_out["attachments"] += sum(1 for _ in message.iter_attachments())
        body = message.get_body(("plain", "html"))
        text = composed(body.get_content()).replace("\r\n", "\n") if body else ""
    except (LookupError, ValueError, AttributeError):
        left_out["messages that cannot be decoded"] += 1
        return Passage([])
    is_html = body is not None and body.get_content_subtype() == "html"
    text = "\n".join(html_lines(text, left_out)) if is_html else text
    if end := _END_OF_OWN_WORDS.search(text):
        text = text[: end.start()]
        left_out["signatures and forwards"] += 1
    text, quotes = _QUOTE.subn("\n", _ATTRIBUTION.sub("\n", text))
    left_out["quotations"] += quotes
    return Passage(blocks_of(text.split("\n"), None if is_html else _USUAL_WIDTH), author)
