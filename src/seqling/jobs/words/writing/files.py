"""Choosing each file's reader, and whose words to keep."""

import logging
import os
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from email.utils import parseaddr
from pathlib import Path

from seqling.errors import NotTextError, OptionError
from seqling.jobs.words.privacy.secrets import HIDDEN
from seqling.jobs.words.writing.chat import is_chat, read_chat, read_json_chat
from seqling.jobs.words.writing.mail import mail_format, read_mail
from seqling.jobs.words.writing.markup import docx_lines, html_lines, markdown_lines
from seqling.jobs.words.writing.passages import Passage, Writing, blocks_of
from seqling.reading.account import Account
from seqling.reading.inputs import Inputs
from seqling.reading.texts import Document, no_text_error, read_document, read_files_or_lines
from seqling.text import prose
from seqling.text.units import composed

log = logging.getLogger(__name__)
_COUNTED_WORD = re.compile(r"\s*(?:\S+[\t ,;]+\d[\d.,e+-]*|\d+\s+\S+)\s*")
_MARKERS = re.compile(r"(?i)</?s>|<(?:bos|eos)>")
_UNKNOWN_MARKER = re.compile(r"(?i)<unk>")
_NAMED_AUTHORS = 8


def read_writings(inputs: Inputs, encoding: str | None, author: str | None) -> list[Writing]:
    writings = read_files_or_lines(
        inputs.without_targets("words"),
        lambda path: [_read_file(path, encoding)],
        lambda document: [_read_lines(document)],
    )
    _keep_author(writings, author)
    if not any(passage.blocks for own in writings for passage in own.passages):
        raise no_text_error([own.account for own in writings])
    return writings


def _read_file(path: Path, encoding: str | None) -> Writing:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix == ".docx":
        blocks = blocks_of(docx_lines(path), None)
        return Writing(Account(str(path), {"format": "Word"}), [Passage(blocks)])
    if os.path.isfile(path):  # A pipe can be read only once.
        with suppress(OSError), path.open("rb") as file:
            if format := mail_format(path, file.read(8192)):
                return read_mail(path, format)
    document = read_document(path, encoding)
    writing, facts = Writing(document.account), document.account.facts
    start = "\n".join(document.lines[:20]).lstrip().lower()
    if suffix == ".json":
        facts["format"] = "chat"
        return read_json_chat(document)
    read: Callable[[str, Counter[str]], list[str]]
    if suffix in (".html", ".htm", ".xhtml") or start.startswith(("<!doctype html", "<html")):
        facts["format"], read = "HTML", html_lines
    elif suffix in (".md", ".markdown"):
        facts["format"], read = "Markdown", markdown_lines
    else:
        return _read_lines(document)
    lines = read("\n".join(document.lines), writing.left_out)
    writing.passages.append(Passage(blocks_of(lines, None)))
    return writing


def _read_lines(document: Document) -> Writing:
    account, lines = document.account, document.lines
    if is_chat(lines):
        account.facts["format"] = "chat"
        return read_chat(document)
    sample = [line for line in lines[:500] if line.strip()]
    if len(sample) >= 5 and sum(map(bool, map(_COUNTED_WORD.fullmatch, sample))) > 0.9 * len(
        sample
    ):
        raise NotTextError(
            f"{account.name} is a list of words with counts. A words model learns from sentences: "
            "give it running text."
        )
    for index, line in enumerate(lines):
        if line.startswith(">"):
            lines[index] = ""
            account.skipped["quoted with >"].append(index + 1)
        elif "<" in line:
            lines[index] = _UNKNOWN_MARKER.sub(HIDDEN, _MARKERS.sub("", line)).strip()
    account.warn_of_skips()
    width = prose.wrap_width(lines)
    return Writing(
        account, [Passage(blocks_of(lines, width))], wrapped_lines=len(lines) * bool(width)
    )


def _keep_author(writings: list[Writing], wanted: str | None) -> None:
    """Mail that is mostly from one address is that person's, and the rest is other people's."""
    authors = Counter(own.author for each in writings for own in each.passages if own.author)
    listed = ", ".join(f"{name} ({n:,})" for name, n in authors.most_common(_NAMED_AUTHORS))
    is_mail = any(own.is_mail for own in writings)
    if wanted is None and is_mail and len(authors) > 1:
        addresses = Counter(parseaddr(own)[1].lower() for own in authors.elements())
        [(address, count)] = addresses.most_common(1)
        chosen = address if count > authors.total() / 2 else ""
    else:
        chosen = composed(wanted or "")
    pattern = re.compile(rf"(?i)(?<!\w){re.escape(chosen)}(?!\w)")
    kept = {name for name in authors if not chosen or pattern.search(name)}
    if wanted is not None and not kept:
        remedy = f"Choose from {listed}." if authors else "Only mail and chats name their authors."
        raise OptionError(f"--author is {wanted!r}, who wrote none of this. {remedy}", "author")
    if wanted is None and len(authors) > 1:
        whose = f"Only {chosen} is learnt from" if chosen else "All are learnt from"
        log.warning("Several people wrote this: %s. %s; --author chooses.", listed, whose)
    for writing in writings:
        if wanted is not None or writing.is_mail:
            own = [each for each in writing.passages if not each.author or each.author in kept]
            writing.left_out["other people's messages"] += len(writing.passages) - len(own)
            writing.passages = own
