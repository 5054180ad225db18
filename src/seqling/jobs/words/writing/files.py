"""Decides what kind each file is, once it is unpacked, and calls the reader of that kind."""

import csv
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import regex

from seqling.errors import NotProseError, OptionError
from seqling.jobs.words.lists.files import looks_like_word_list
from seqling.jobs.words.options import WordOptions
from seqling.jobs.words.privacy.secrets import HIDDEN
from seqling.jobs.words.writing import documents
from seqling.jobs.words.writing.authors import EVERYONE, keep_owners_messages
from seqling.jobs.words.writing.chat import read_chat
from seqling.jobs.words.writing.chat_json import parse_json, read_json_chat
from seqling.jobs.words.writing.conversations import looks_like_conversation
from seqling.jobs.words.writing.mail import detect_mail_format, read_mail
from seqling.jobs.words.writing.markup import html_lines, markdown_lines
from seqling.jobs.words.writing.passages import (
    Author,
    Passage,
    Writing,
    describe_left_out,
    split_into_blocks,
)
from seqling.jobs.words.writing.replies import holds_mail
from seqling.reading.account import Account
from seqling.reading.inputs import Inputs
from seqling.reading.lines import check_lengths, decode_lines, joined, name_of, read_blocks
from seqling.reading.texts import Document, document_of, no_text_error, read_files_or_lines
from seqling.text import prose

_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_MARKDOWN_SUFFIXES = (".md", ".markdown")
# In a folder, mail is read whatever its name. A file with one of these suffixes is read too.
_PROSE_SUFFIXES = {
    *(".txt", ".text", ".rst", ".docx", ".srt", ".vtt", ".conllu"),
    *(".json", ".jsonl", *_HTML_SUFFIXES, *_MARKDOWN_SUFFIXES),
}
_DOUBTFUL_SUFFIXES = ("", ".log")  # These are read if their content shows what they are.
_OTHER_KINDS = {
    b"{\\rtf": "an RTF document",
    b"[Script Info]": "a subtitle script",
    b"%PDF-": "a PDF document",
    b"\xd0\xcf\x11\xe0": "an old Office document or an Outlook message",
    b"!BDN": "an Outlook data file",
    b"BEGIN:V": "a calendar or a list of contacts",
    b"\\documentclass": "LaTeX",
}
_HTML_START = re.compile(r"(?i)(<\?xml[^>]*>\s*)?<(!doctype )?html")
# What a corpus that was prepared for another language model has in it.
_SENTENCE_MARKER = re.compile(r"(?i)</?s>|<(?:bos|eos)>")
_UNKNOWN_MARKER = re.compile(r"(?i)<unk>")
_SIGN_OF_CODE = regex.compile(r"[=<>{}\[\]()\\/|_;$%@\t]")
_MAX_SHARE_OF_SIGNS = 0.05
_SNIFFED_BYTES = 1 << 16
_SNIFFED_LINES = 500


def read_writings(
    inputs: Inputs, encoding: str | None, options: WordOptions, is_dev: bool = False
) -> list[Writing]:
    """Return the prose of each file. Of mail and chats, keep only what the owner wrote."""
    author = None if options.author == EVERYONE else options.author
    keeps_everyone = not author and (options.public or options.author == EVERYONE)
    reader = _Reader(encoding, keeps_everyone)
    writings = read_files_or_lines(
        inputs.without_targets("words"),
        lambda path: [reader.read_file(path)],
        lambda document: [reader.read_text(document, suffix=".txt")],
        read_listed_file=lambda path: [reader.read_file(path, is_listed=True)],
        is_wanted_though_hidden=_is_maildir,
    )
    passages = [passage for writing in writings for passage in writing.passages]
    if (
        author
        and any(p.blocks for p in passages)
        and not is_dev
        and not any(p.author for p in passages)
    ):
        raise OptionError(
            f"--author is {author!r}, but this text has no mail or chat that names its authors. "
            "If all of it is yours, leave --author out.",
            "author",
        )
    if not keeps_everyone:
        keep_owners_messages(writings, author)
    if not any(passage.blocks for writing in writings for passage in writing.passages):
        raise no_text_error([writing.account for writing in writings], describe_left_out(writings))
    return writings


def _is_maildir(folder: str) -> bool:
    return os.path.isdir(os.path.join(folder, "cur"))


@dataclass(frozen=True)
class _Reader:
    """Reads a file of any kind."""

    encoding: str | None
    keeps_everyone: bool

    def read_file(self, path: Path, is_listed: bool = False) -> Writing:
        """Read a file or a pipe. One that `is_listed` in a folder must be of a known kind."""
        name = name_of(path)
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        if is_listed and _is_attachment(path):
            raise NotProseError(f"{name} came with a mail.")
        with read_blocks(path) as later_blocks:
            first_block = next(later_blocks, b"")
            blocks = chain([first_block], later_blocks)
            if mail_format := detect_mail_format(first_block[:_SNIFFED_BYTES], suffix):
                return read_mail(blocks, name, mail_format, self.encoding)
            if is_listed and suffix not in (*_PROSE_SUFFIXES, *_DOUBTFUL_SUFFIXES):
                raise NotProseError(f"{name} is of no known kind.")
            for start, kind in _OTHER_KINDS.items():
                if first_block.startswith(start):
                    raise _not_prose(name, kind)
            data = joined(blocks, name)

        if data.startswith(b"PK\3\4") or suffix == ".docx":
            lines = documents.docx_lines(bytes(data), name)
            return self._read_extracted(Document(lines, Account(name)), "Word", Counter())
        writing = self.read_text(
            document_of(path, *decode_lines(data, path, self.encoding)), suffix
        )
        is_doubtful = suffix in _DOUBTFUL_SUFFIXES and "format" not in writing.account.facts
        if is_listed and is_doubtful and (suffix or not _is_made_of_sentences(writing)):
            raise NotProseError(f"{name} is of no known kind.")
        return writing

    def read_text(self, document: Document, suffix: str) -> Writing:
        """Read decoded text, in the format that its start or its suffix shows."""
        account, lines = document.account, document.lines
        start = "\n".join(line[:_SNIFFED_BYTES] for line in lines[:_SNIFFED_LINES]).lstrip()
        # Such mail was saved as UTF-16, or given as a list of lines.
        if mail_format := detect_mail_format(start.encode(errors="replace"), suffix):
            data = "\n".join(lines).encode(errors="replace")
            return read_mail(iter([data]), account.name, mail_format, "utf-8")
        if (value := parse_json(lines)) is not None or suffix in (".json", ".jsonl"):
            account.facts["format"] = "chat"
            return read_json_chat(value, account)
        if documents.are_subtitles(lines):
            account.facts["format"] = "subtitles"
            passages = documents.subtitle_passages(lines)
            if not passages[0].author:
                self._check_has_one_author(Document(documents.without_cue_times(lines), account))
            return Writing(account, passages)

        left_out: Counter[str] = Counter()
        if documents.is_treebank(lines):
            kind, lines = "CoNLL-U", documents.treebank_lines(lines)
        elif suffix in _HTML_SUFFIXES or _HTML_START.match(start):
            kind, lines = "HTML", html_lines("\n".join(lines), left_out)
        elif chat := self._read_chat(document):
            return chat
        elif suffix in _MARKDOWN_SUFFIXES:
            kind, lines = "Markdown", markdown_lines("\n".join(lines), left_out)
        else:
            _check_is_prose(document, suffix)
            return read_plain_text(document)
        return self._read_extracted(Document(lines, account), kind, left_out)

    def _read_extracted(self, document: Document, kind: str, left_out: Counter[str]) -> Writing:
        """Read the text that a document's markup held, which may be a chat."""
        check_lengths(document.lines, document.account.name)
        document.account.facts["format"] = kind
        passage = Passage(split_into_blocks(document.lines))
        return self._read_chat(document) or Writing(document.account, [passage], left_out)

    def _read_chat(self, document: Document) -> Writing | None:
        """Return a chat's messages, or None for a document. Refuse what may be several people's."""
        chat = read_chat(document)
        names = {passage.author for passage in chat.passages} - {Author()} if chat else set()
        if len(names) < 2:
            self._check_has_one_author(document)
        if chat:
            document.account.facts["format"] = "chat"
        return chat

    def _check_has_one_author(self, document: Document) -> None:
        is_mail = not self.keeps_everyone and holds_mail(document.lines)
        if is_mail or (not self.keeps_everyone and looks_like_conversation(document.lines)):
            raise NotProseError(
                f"{document.account.name} seems to hold {'a mail' if is_mail else 'a chat'}, but "
                "who wrote what is not clear. Export it as .eml, .mbox or JSON. If all of it is "
                f"yours, give --author {EVERYONE}."
            )


def _is_made_of_sentences(writing: Writing) -> bool:
    """Return whether most of a text is in paragraphs that end as a sentence does."""
    sample = [paragraph.strip() for *_, paragraph in islice(writing.paragraphs(), _SNIFFED_LINES)]
    ended = filter(prose.ENDS_LINE.search, sample)
    return sum(map(len, ended)) > sum(map(len, sample)) / 2


def _is_attachment(path: Path) -> bool:
    """Return whether Apple Mail saved this file from a message."""
    return "Attachments" in path.parts and any(part.endswith(".mbox") for part in path.parts)


def read_plain_text(document: Document) -> Writing:
    """Read prose without its quoted lines and corpus markers."""
    account, lines = document.account, document.lines
    for index, line in enumerate(lines):
        if line.startswith(">"):
            lines[index] = ""
            account.skipped["quoted with >"].append(index + 1)
        elif "<" in line:
            lines[index] = _without_markers(line)
    account.warn_of_skips()
    wrap_width = prose.wrap_width(lines)
    passage = Passage(split_into_blocks(lines, wrap_width))
    return Writing(account, [passage], wrapped_lines=len(lines) if wrap_width else 0)


def _without_markers(line: str) -> str:
    return _UNKNOWN_MARKER.sub(HIDDEN, _SENTENCE_MARKER.sub("", line)).strip()


def _check_is_prose(document: Document, suffix: str) -> None:
    """Refuse a word list, XML, a table, and a file of unknown kind that is full of signs."""
    name = document.account.name
    if suffix in (".dic", ".aff", ".combined") or looks_like_word_list(document.lines):
        raise NotProseError(
            f"{name} is a list of words, but seqling learns from sentences. Give running text, and "
            "give the list to `train` as --word-list."
        )
    text = _without_markers("\n".join(document.lines[:_SNIFFED_LINES]))[:_SNIFFED_BYTES]
    if text.startswith("<?xml"):
        raise _not_prose(name, "XML")
    if suffix in (".csv", ".tsv") and text and _has_columns(text.split("\n")):
        raise NotProseError(
            f"{_not_prose(name, 'a table')} If it is a list of words, give it to `train` as "
            "--word-list."
        )
    is_named_as_text = suffix in (".txt", ".text", ".rst")
    if not is_named_as_text and len(_SIGN_OF_CODE.findall(text)) > _MAX_SHARE_OF_SIGNS * len(text):
        raise _not_prose(name, "code or data")


def _has_columns(lines: Sequence[str]) -> bool:
    """Return whether nearly all the lines have the same number of cells, and more than one."""
    for delimiter in ",;\t":
        widths = Counter(map(len, csv.reader(lines, delimiter=delimiter)))
        [(width, count)] = widths.most_common(1)
        if width > 1 and count > 0.8 * widths.total():
            return True
    return False


def _not_prose(name: str, kind: str) -> NotProseError:
    return NotProseError(f"{name} is {kind}, not plain prose. Save its sentences in a .txt file.")
