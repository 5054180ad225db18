"""Reads mail, chats and documents as version 0.2.0 did.

A fault in a file only has to give other sentences, which the run's fingerprint then refuses.
"""

import json
import mailbox
import os
import re
import zipfile
import zlib
from collections import Counter
from contextlib import closing
from email import message_from_binary_file, policy
from email.utils import parseaddr
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from seqling.errors import NotTextError
from seqling.jobs.words.privacy.secrets import HIDDEN
from seqling.jobs.words.writing import markup
from seqling.jobs.words.writing.files import read_plain_text
from seqling.jobs.words.writing.passages import Author, Passage, Writing, split_into_blocks
from seqling.reading.account import Account
from seqling.reading.inputs import Inputs
from seqling.reading.texts import Document, read_document, read_files_or_lines
from seqling.text.units import composed

_HEADER = re.compile(
    rb"(?im)^(from|to|subject|date|message-id|received|mime-version|content-type):"
)
_END_OF_SENDERS_TEXT = re.compile(
    r"(?im)^(?:-- ?$|_{10,}$|-{2,} ?\w+(?: \w+){1,2} ?-{2,}$|Begin forwarded message:"
    r"|Sent from my \w+|\*?(?:From|Von|De|Da|Van|От|发件人) ?[:：]"
    r".*\n(?:.*\n){0,2}\*?[\w ]{1,12}[:：])"
)
_ATTRIBUTION = re.compile(r"(?m)^(?:.*\d.*\n)?.*[:：]\n\s*?(?=^ ?>)|^On .*\d.*(?:\n.*)? wrote:$")
_QUOTATION = re.compile(r"(?m)(?:^ {0,3}>.*\n?)+")
_TIME = r"\d{1,2}[:.]\d\d(?:[:.]\d\d)?(?:\s?[AaPp]\.?\s?[Mm]\.?)?"
_DATE = r"\d{1,4}[./-] ?\d{1,2}[./-] ?\d{1,4}\.?,?[ T]"
_CHAT_LINE = re.compile(
    rf"\u200e?(?>(?:\[(?:{_DATE})?{_TIME}\]|{_DATE}{_TIME}(?: -)?|{_TIME}(?= <))\s+)"
    r"(?:(?:<(?P<irc>[^>]{1,40})>|(?P<whatsapp>[^:]{1,40}):) (?P<text>.*))?"
)
_PLACEHOLDER = re.compile(
    r"<[^>]*>|\u200e.*|.* \(file attached\)|null|(This message was|You) deleted( this message)?\.?"
    r"|(image|video|audio|sticker|GIF|document) omitted|"
)
_WORD_WITH_COUNT = re.compile(r"\s*(?:\S+[\t ,;]+\d[\d.,e+-]*|\d+\s+\S+)\s*")
_DOCX_NAMESPACE = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_DOCX_SEPARATORS = {"p": "\n\n", "br": "\n", "tab": " ", "noBreakHyphen": "-"}


class _PageParser(markup.ProseParser):
    """Reads a page without the later rules for ruby, empty tags and tags that never end."""

    inline_tags = markup.ProseParser.inline_tags - {"ruby", "rb", "rt", "rp"}
    skipped_tags = markup.BASIC_SKIPPED_TAGS
    empty_tags = frozenset({"br"})
    markdown_extensions = re.compile(r"^\[[ xX]\] |\[\[(?:[^\]|]*\|)?|\]\]|\[\^\w+\]:?")

    def repaired(self, html: str) -> str:
        """Return the page as it is."""
        return html


def read_writings(inputs: Inputs, encoding: str | None, author: str | None) -> list[Writing]:
    """Return the prose of each file, less the messages that version 0.2.0 took for others'."""
    writings = read_files_or_lines(
        inputs.without_targets("words"),
        lambda path: [_read_file(path, encoding)],
        lambda document: [_read_chat_or_prose(document)],
    )
    names = [p.author.name for writing in writings for p in writing.passages if p.author]
    addresses = Counter(parseaddr(name)[1].lower() for name in names)
    owner = next((address for address, count in addresses.items() if count > len(names) / 2), "")
    wanted = composed(author) if author is not None else owner
    pattern = re.compile(rf"(?i)(?<!\w){re.escape(wanted)}(?!\w)")
    for writing in writings:
        if wanted and (author is not None or writing.is_mail):
            writing.passages = [
                passage
                for passage in writing.passages
                if not passage.author or pattern.search(passage.author.name)
            ]
    return writings


def _read_file(path: Path, encoding: str | None) -> Writing:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix == ".docx":
        return Writing(Account(str(path)), [Passage(split_into_blocks(_docx_lines(path)))])
    if os.path.isfile(path) and (messages := _read_mail(path)) is not None:
        return Writing(Account(str(path)), messages, is_mail=True)
    document = read_document(path, encoding)
    text = "\n".join(document.lines)
    start = "\n".join(document.lines[:20]).lstrip().lower()
    if suffix == ".json":
        return Writing(document.account, _json_messages(text))
    if suffix in (".html", ".htm", ".xhtml") or start.startswith(("<!doctype html", "<html")):
        lines = _PageParser(Counter()).lines(text)
    elif suffix in (".md", ".markdown"):
        lines = markup.markdown_lines(text, Counter(), _PageParser)
    else:
        return _read_chat_or_prose(document)
    return Writing(document.account, [Passage(split_into_blocks(lines))])


def _docx_lines(path: Path) -> list[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            body = ElementTree.fromstring(archive.read("word/document.xml"))
    except (
        OSError,
        zipfile.BadZipFile,
        KeyError,
        ElementTree.ParseError,
        zlib.error,
        RuntimeError,
    ):
        raise NotTextError(f"{path} is not a readable Word document. Restore it.") from None
    parts = []
    for element in body.iter():
        tag = element.tag.removeprefix(_DOCX_NAMESPACE)
        parts.append((element.text or "") if tag == "t" else _DOCX_SEPARATORS.get(tag, ""))
    return composed("".join(parts)).split("\n")


def _read_mail(path: Path) -> list[Passage] | None:
    """Return a passage for each message, or None if the file is not mail."""

    def parse(file: Any) -> Any:
        return message_from_binary_file(file, policy=policy.default)

    with path.open("rb") as file:
        start = file.read(8192)
        header_block, _, _ = start.replace(b"\r", b"").partition(b"\n\n")
        has_headers = len({name.lower() for name in _HEADER.findall(header_block)}) >= 2
        if start.startswith(b"From ") and (has_headers or path.suffix.lower() == ".mbox"):
            with closing(mailbox.mbox(path, parse, create=False)) as messages:
                return [_mail_passage(message) for message in messages]
        if path.suffix.lower() == ".eml" or (has_headers and re.match(rb"[\w-]+:[ \t]", start)):
            file.seek(0)
            return [_mail_passage(parse(file))]
    return None


def _mail_passage(message: Any) -> Passage:
    try:
        sender = str(message["from"] or "")
        body = message.get_body(("plain", "html"))
        text = composed(body.get_content()).replace("\r\n", "\n") if body else ""
    except (LookupError, ValueError, AttributeError):
        return Passage([])
    is_html = body is not None and body.get_content_subtype() == "html"
    if is_html:
        text = "\n".join(_PageParser(Counter()).lines(text))
    text, *_ = _END_OF_SENDERS_TEXT.split(text, maxsplit=1)
    lines = _QUOTATION.sub("\n", _ATTRIBUTION.sub("\n", text)).split("\n")
    return _message(split_into_blocks(lines, None if is_html else 72), sender)


def _message(blocks: list[list[str]], name: str) -> Passage:
    return Passage(blocks, Author(name) if name else None)


def _read_chat_or_prose(document: Document) -> Writing:
    sample = [_CHAT_LINE.match(line) for line in document.lines[:200] if line.strip()]
    if sum(1 for start in sample if start and start["text"] is not None) <= len(sample) / 3:
        if _is_frequency_list(document.lines):
            raise NotTextError(f"{document.account.name} is a list of words. Restore the file.")
        return read_plain_text(document)
    passages = []
    message: list[str] = []
    for line in document.lines:
        if start := _CHAT_LINE.match(line):
            message = [re.sub(r"\s*\u200e?<This message was edited>", "", start["text"] or "")]
            if not _PLACEHOLDER.fullmatch(message[0]):
                passages.append(_message([message], start["irc"] or start["whatsapp"]))
        else:
            message.append(line)
    return Writing(document.account, passages)


def _is_frequency_list(lines: list[str]) -> bool:
    sample = [line for line in lines[:500] if line.strip()]
    entries = [line for line in sample if len(line) < 200 and _WORD_WITH_COUNT.fullmatch(line)]
    return len(sample) >= 5 and len(entries) > 0.9 * len(sample)


def _json_messages(source: str) -> list[Passage]:
    def text_of(part: Any) -> str:
        if isinstance(part, str):
            return part
        return part["text"] if part["type"] in ("bold", "italic", "underline", "plain") else HIDDEN

    passages = []
    try:
        chat = json.loads(source)
        for message in chat["messages"] if isinstance(chat, dict) else chat:
            text = message.get("text") or message.get("content") or ""
            text = "".join(map(text_of, text)) if isinstance(text, list) else text
            if text and "forwarded_from" not in message and "subtype" not in message:
                name = next(
                    (message[key] for key in ("from", "user", "author") if key in message), ""
                )
                name = name.get("name", "") if isinstance(name, dict) else name
                passages.append(_message([composed(text).split("\n")], str(name)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise NotTextError("A JSON file is not a chat's messages. Restore it.") from None
    return passages
