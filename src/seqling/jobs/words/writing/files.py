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
from seqling.jobs.words.options import WordOptions
from seqling.jobs.words.privacy.secrets import HIDDEN
from seqling.jobs.words.writing import documents
from seqling.jobs.words.writing.authors import keep_owners_messages
from seqling.jobs.words.writing.chat import looks_like_conversation, read_chat
from seqling.jobs.words.writing.chat_json import parse_json, read_json_chat
from seqling.jobs.words.writing.mail import detect_mail_format, read_mail
from seqling.jobs.words.writing.markup import html_lines, markdown_lines
from seqling.jobs.words.writing.passages import (
    Passage,
    Writing,
    describe_left_out,
    split_into_blocks,
)
from seqling.jobs.words.writing.replies import starts_with_headers
from seqling.reading.account import Account
from seqling.reading.inputs import Inputs
from seqling.reading.lines import check_lengths, decode_lines, joined, name_of, read_blocks
from seqling.reading.texts import Document, document_of, no_text_error, read_files_or_lines
from seqling.text import prose

_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_MARKDOWN_SUFFIXES = (".md", ".markdown")
# In a folder, mail is read whatever its name. A file with one of these suffixes is read too.
_PROSE_SUFFIXES = {
    *(".txt", ".text", ".rst", ".docx", ".rtf", ".srt", ".vtt", ".ass", ".ssa", ".conllu"),
    *(".json", ".jsonl", *_HTML_SUFFIXES, *_MARKDOWN_SUFFIXES),
}
_DOUBTFUL_SUFFIXES = ("", ".log")  # These are read if their content shows what they are.
_OTHER_KINDS = {
    b"%PDF-": "a PDF document",
    b"\xd0\xcf\x11\xe0": "an old Office document or an Outlook message",
    b"!BDN": "an Outlook data file",
    b"BEGIN:V": "a calendar or a list of contacts",
    b"\\documentclass": "LaTeX",
}
_WORD_WITH_COUNT = re.compile(r"\s*(?:\S+[\t ,;]+\d[\d.,e+-]*|\d+\s+\S+)\s*")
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
    reader = _Reader(encoding, options.public)
    writings = read_files_or_lines(
        inputs.without_targets("words"),
        lambda path: [reader.read_file(path)],
        lambda document: [reader.read_text(document, suffix=".txt")],
        read_listed_file=lambda path: [reader.read_file(path, is_listed=True)],
        is_wanted_though_hidden=_is_maildir,
    )
    passages = [passage for writing in writings for passage in writing.passages]
    if options.author and passages and not is_dev and not any(p.author for p in passages):
        raise OptionError(
            f"--author is {options.author!r}, but only mail and chats name their authors. "
            "Leave it out.",
            "author",
        )
    if options.author or not options.public:
        keep_owners_messages(writings, options.author)
    if not any(passage.blocks for writing in writings for passage in writing.passages):
        raise no_text_error([writing.account for writing in writings], describe_left_out(writings))
    return writings


def _is_maildir(folder: str) -> bool:
    return os.path.isdir(os.path.join(folder, "cur"))


@dataclass(frozen=True)
class _Reader:
    """Reads a file of any kind."""

    encoding: str | None
    is_public: bool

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
            return _document(Account(name), "Word", documents.docx_lines(bytes(data), name))
        if data.startswith(b"{\\rtf"):
            lines = documents.rtf_lines(bytes(data), name)
            return self.read_text(Document(lines, Account(name, {"format": "RTF"})), ".txt")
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
        if (chat := parse_json(lines)) is not None or suffix in (".json", ".jsonl"):
            account.facts["format"] = "chat"
            return read_json_chat(chat, account)
        if documents.are_subtitles(lines):
            return _document(account, "subtitles", documents.subtitle_lines(lines, account.name))
        if documents.is_treebank(lines):
            return _document(account, "CoNLL-U", documents.treebank_lines(lines))

        left_out: Counter[str] = Counter()
        if suffix in _HTML_SUFFIXES or re.match(r"(?is)(<\?xml.*?>\s*)?<(!doctype )?html", start):
            kind, lines = "HTML", html_lines("\n".join(lines), left_out)
        elif writing := read_chat(document):
            account.facts["format"] = "chat"
            return writing
        elif suffix in _MARKDOWN_SUFFIXES:
            kind, lines = "Markdown", markdown_lines("\n".join(lines), left_out)
        else:
            _check_is_prose(document, suffix)
            self._check_has_one_author(account.name, lines)
            return read_plain_text(document)
        self._check_has_one_author(account.name, lines)
        return _document(account, kind, lines, left_out)

    def _check_has_one_author(self, name: str, lines: Sequence[str]) -> None:
        """Refuse a mail or a chat in a layout that does not show who wrote what."""
        if not self.is_public and (starts_with_headers(lines) or looks_like_conversation(lines)):
            raise NotProseError(
                f"{name} looks like a mail or a chat, but who wrote what is not clear. Export it "
                "as .eml, .mbox or JSON. To keep everyone's words, add --public."
            )


def _is_made_of_sentences(writing: Writing) -> bool:
    """Return whether most of a text is in paragraphs that end as a sentence does."""
    sample = [paragraph.strip() for *_, paragraph in islice(writing.paragraphs(), _SNIFFED_LINES)]
    ended = filter(prose.ENDS_LINE.search, sample)
    return sum(map(len, ended)) > sum(map(len, sample)) / 2


def _is_attachment(path: Path) -> bool:
    """Return whether Apple Mail saved this file from a message."""
    return "Attachments" in path.parts and any(part.endswith(".mbox") for part in path.parts)


def _document(
    account: Account, kind: str, lines: list[str], left_out: Counter[str] | None = None
) -> Writing:
    check_lengths(lines, account.name)
    account.facts["format"] = kind
    return Writing(account, [Passage(split_into_blocks(lines))], left_out or Counter())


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
    """Refuse a frequency list, XML, a table, and a file of unknown kind that is full of signs."""
    name = document.account.name
    if is_frequency_list(document.lines):
        raise NotProseError(
            f"{name} is a list of words with counts. A words model learns from sentences: "
            "give it running text."
        )
    text = _without_markers("\n".join(document.lines[:_SNIFFED_LINES]))[:_SNIFFED_BYTES]
    if text.startswith("<?xml"):
        raise _not_prose(name, "XML")
    if suffix in (".csv", ".tsv") and text and _has_columns(text.split("\n")):
        raise _not_prose(name, "a table")
    is_named_as_text = suffix in (".txt", ".text", ".rst")
    if not is_named_as_text and len(_SIGN_OF_CODE.findall(text)) > _MAX_SHARE_OF_SIGNS * len(text):
        raise _not_prose(name, "code or data")


def is_frequency_list(lines: Sequence[str]) -> bool:
    """Return whether nearly every one of the first lines is a word and a number."""
    sample = [line for line in lines[:_SNIFFED_LINES] if line.strip()]
    entries = [line for line in sample if len(line) < 200 and _WORD_WITH_COUNT.fullmatch(line)]
    return len(sample) >= 5 and len(entries) > 0.9 * len(sample)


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
