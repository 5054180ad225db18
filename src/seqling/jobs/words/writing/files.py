"""Chooses a reader for each file, and decides whose messages to keep."""

import logging
import os
import re
from collections import Counter
from contextlib import suppress
from email.utils import parseaddr
from pathlib import Path

from seqling.errors import NotTextError, OptionError
from seqling.jobs.words.privacy.secrets import HIDDEN
from seqling.jobs.words.writing.chat import is_chat, read_chat, read_json_chat
from seqling.jobs.words.writing.mail import detect_mail_format, read_mail
from seqling.jobs.words.writing.markup import docx_lines, html_lines, markdown_lines
from seqling.jobs.words.writing.passages import Passage, Writing, split_into_blocks
from seqling.reading.account import Account
from seqling.reading.inputs import Inputs
from seqling.reading.texts import Document, no_text_error, read_document, read_files_or_lines
from seqling.text import prose
from seqling.text.units import composed

log = logging.getLogger(__name__)
_WORD_WITH_COUNT = re.compile(r"\s*(?:\S+[\t ,;]+\d[\d.,e+-]*|\d+\s+\S+)\s*")
# What a corpus that was prepared for another language model has in it.
_SENTENCE_MARKER = re.compile(r"(?i)</?s>|<(?:bos|eos)>")
_UNKNOWN_MARKER = re.compile(r"(?i)<unk>")
_SNIFFED_BYTES = 8192
_MAX_LISTED_AUTHORS = 8


def read_writings(inputs: Inputs, encoding: str | None, author: str | None) -> list[Writing]:
    """Return the prose of each file. Of mail and chats, keep only the messages of `author`."""
    writings = read_files_or_lines(
        inputs.without_targets("words"),
        lambda path: [_read_file(path, encoding)],
        lambda document: [_read_plain_text(document)],
    )
    _keep_author(writings, author)
    if not any(passage.blocks for writing in writings for passage in writing.passages):
        raise no_text_error([writing.account for writing in writings])
    return writings


def _read_file(path: Path, encoding: str | None) -> Writing:
    """Read a file in the format that its suffix or its start shows."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix == ".docx":
        passage = Passage(split_into_blocks(docx_lines(path)))
        return Writing(Account(str(path), {"format": "Word"}), [passage])
    if os.path.isfile(path):  # A pipe can be read only once.
        with suppress(OSError), path.open("rb") as file:
            if mail_format := detect_mail_format(path, file.read(_SNIFFED_BYTES)):
                return read_mail(path, mail_format)

    document = read_document(path, encoding)
    account = document.account
    if suffix == ".json":
        account.facts["format"] = "chat"
        return read_json_chat(document)
    left_out: Counter[str] = Counter()
    if suffix in (".html", ".htm", ".xhtml") or _starts_as_html(document.lines):
        account.facts["format"] = "HTML"
        lines = html_lines("\n".join(document.lines), left_out)
    elif suffix in (".md", ".markdown"):
        account.facts["format"] = "Markdown"
        lines = markdown_lines("\n".join(document.lines), left_out)
    else:
        return _read_plain_text(document)
    return Writing(account, [Passage(split_into_blocks(lines))], left_out)


def _starts_as_html(lines: list[str]) -> bool:
    start = "\n".join(lines[:20]).lstrip().lower()
    return start.startswith(("<!doctype html", "<html"))


def _read_plain_text(document: Document) -> Writing:
    """Read a chat log, or else prose without its quoted lines and corpus markers."""
    account, lines = document.account, document.lines
    if is_chat(lines):
        account.facts["format"] = "chat"
        return read_chat(document)
    if _is_frequency_list(lines):
        raise NotTextError(
            f"{account.name} is a list of words with counts. A words model learns from sentences: "
            "give it running text."
        )
    for index, line in enumerate(lines):
        if line.startswith(">"):
            lines[index] = ""
            account.skipped["quoted with >"].append(index + 1)
        elif "<" in line:
            lines[index] = _UNKNOWN_MARKER.sub(HIDDEN, _SENTENCE_MARKER.sub("", line)).strip()
    account.warn_of_skips()
    wrap_width = prose.wrap_width(lines)
    passage = Passage(split_into_blocks(lines, wrap_width))
    return Writing(account, [passage], wrapped_lines=len(lines) if wrap_width else 0)


def _is_frequency_list(lines: list[str]) -> bool:
    """Return whether nearly every one of the first lines is a word and a number."""
    sample = [line for line in lines[:500] if line.strip()]
    entries = [line for line in sample if _WORD_WITH_COUNT.fullmatch(line)]
    return len(sample) >= 5 and len(entries) > 0.9 * len(sample)


def _keep_author(writings: list[Writing], author: str | None) -> None:
    """Remove other people's messages: all but those of `author`, or else of a mailbox's owner."""
    message_counts = Counter(
        passage.author for writing in writings for passage in writing.passages if passage.author
    )
    if author is None:
        _keep_mailbox_owner(writings, message_counts)
        return
    names = _names_matching(composed(author), message_counts)
    if not names:
        remedy = "Only mail and chats name their authors."
        if message_counts:
            remedy = f"Choose from {_list_authors(message_counts)}."
        raise OptionError(f"--author is {author!r}, who wrote none of this. {remedy}", "author")
    for writing in writings:
        _keep_messages_by(names, writing)


def _keep_mailbox_owner(writings: list[Writing], message_counts: Counter[str]) -> None:
    """Take mail that is mostly from one address as that person's, and remove the rest of it."""
    if len(message_counts) <= 1:
        return
    mail = [writing for writing in writings if writing.is_mail]
    owner = _majority_address(message_counts) if mail else None
    log.warning(
        "Several people wrote this text: %s. %s To choose a person, give --author.",
        _list_authors(message_counts),
        f"Only the mail from {owner} is used." if owner else "Everyone's messages are used.",
    )
    if owner:
        names = _names_matching(owner, message_counts)
        for writing in mail:
            _keep_messages_by(names, writing)


def _majority_address(message_counts: Counter[str]) -> str | None:
    """Return the address that sent more than half of the messages, if there is one."""
    address_counts: Counter[str] = Counter()
    for name, count in message_counts.items():
        _, address = parseaddr(name)
        address_counts[address.lower()] += count
    [(address, count)] = address_counts.most_common(1)
    return address if count > message_counts.total() / 2 else None


def _names_matching(query: str, message_counts: Counter[str]) -> set[str]:
    """Return the authors whose name or address has `query` as whole words, in any letter case."""
    pattern = re.compile(rf"(?i)(?<!\w){re.escape(query)}(?!\w)")
    return {name for name in message_counts if not query or pattern.search(name)}


def _keep_messages_by(names: set[str], writing: Writing) -> None:
    """Remove the passages that anyone else wrote. One with no author stays."""
    kept = [
        passage for passage in writing.passages if not passage.author or passage.author in names
    ]
    writing.left_out["other people's messages"] += len(writing.passages) - len(kept)
    writing.passages = kept


def _list_authors(message_counts: Counter[str]) -> str:
    commonest = message_counts.most_common(_MAX_LISTED_AUTHORS)
    return ", ".join(f"{name} ({count:,})" for name, count in commonest)
