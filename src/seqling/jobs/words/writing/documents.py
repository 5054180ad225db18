"""Extracts the prose of Word and RTF documents, subtitles and treebanks, as lines of plain text."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from itertools import groupby
from xml.parsers import expat

from seqling import limits
from seqling.errors import DataError, NotProseError
from seqling.text import prose
from seqling.text.units import composed

_DOCX_BODY = re.compile(r"word/document\d?\.xml")
_DOCX_SEPARATORS = {"p": "\n\n", "br": "\n", "cr": "\n", "tab": " ", "noBreakHyphen": "-"}
# An old copy of a text box, text that was deleted or moved away, a reading aid, and a formula.
_DOCX_SKIPPED = ("Fallback", "del", "moveFrom", "rt", "oMath", "pPr")
_SUBTITLE_CUE = re.compile(r"\s*[\d:]+[.,]\d+ +--> +[\d:]+|\[Script Info\]")
_TREEBANK_ROW = re.compile(r"(?P<id>\d+(?:[-.]\d+)?)\t(?P<form>[^\t]+)(?:\t[^\t]*){8}")
_TREEBANK_TEXT = re.compile(r"# *text *= *(.*)")
_SNIFFED_LINES = 50


class _DocxText:
    """Collects the visible text of a Word document's XML, with its text boxes at the end.

    Transitional and strict documents differ only in their namespaces, so those are ignored.
    """

    def __init__(self) -> None:
        self._stories: list[list[str]] = [[]]  # The body, and then each text box that is open.
        self._text_boxes: list[str] = []
        self._skipped_depth = 0
        self._is_in_text = False
        self._is_hidden = False

    def text(self) -> str:
        """Return all that has been collected."""
        return "".join([*self._stories[0], *self._text_boxes])

    def start(self, name: str, attributes: dict[str, str]) -> None:
        """Handle an opening tag."""
        tag = name.rpartition(":")[2]
        if self._skipped_depth or tag in _DOCX_SKIPPED:
            self._skipped_depth += 1
        elif tag == "txbxContent":
            self._stories.append([])
        elif tag == "vanish":
            self._is_hidden = not {"0", "false", "off"} & set(attributes.values())
        elif tag in _DOCX_SEPARATORS:
            self._stories[-1].append(_DOCX_SEPARATORS[tag])
        self._is_in_text = tag == "t" and not self._skipped_depth

    def end(self, name: str) -> None:
        """Handle a closing tag."""
        tag = name.rpartition(":")[2]
        self._is_in_text = False
        if self._skipped_depth:
            self._skipped_depth -= 1
        elif tag == "txbxContent":
            self._text_boxes += self._stories.pop()
        elif tag == "r":
            self._is_hidden = False

    def characters(self, text: str) -> None:
        """Handle the text between tags."""
        if self._is_in_text and not self._is_hidden:
            self._stories[-1].append(text)


def docx_lines(data: bytes, name: str) -> list[str]:
    """Return the text of a Word document, as it reads with its tracked changes accepted."""
    collector = _DocxText()
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = collector.start
    parser.EndElementHandler = collector.end
    parser.CharacterDataHandler = collector.characters
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            body = next(filter(_DOCX_BODY.fullmatch, archive.namelist()), None)
            if body is None:
                raise NotProseError(
                    f"{name} is a zip archive, but not a Word document. Unpack it, or save its "
                    "prose as text."
                )
            if archive.getinfo(body).file_size > limits.DOCUMENT_BYTES:
                raise DataError(
                    f"{name} unpacks to more than the limit of {limits.DOCUMENT_BYTES // 10**6} MB "
                    "for a Word document. Save it as plain text."
                )
            with archive.open(body) as xml:
                parser.Parse(xml.read(limits.DOCUMENT_BYTES), True)
    except (zipfile.BadZipFile, expat.ExpatError, zlib.error, EOFError, RuntimeError, ValueError):
        raise NotProseError(f"{name} is not a readable Word document. Save it again.") from None
    return composed(collector.text()).split("\n")


def rtf_lines(data: bytes, name: str) -> list[str]:
    """Return the text of an RTF document."""
    from striprtf.striprtf import rtf_to_text

    try:
        text = rtf_to_text(data.decode("latin-1"))
        # RTF writes a character beyond U+FFFF as two halves.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16")
    except (ValueError, LookupError, TypeError, OverflowError):
        raise NotProseError(f"{name} is not a readable RTF document. Save it as text.") from None
    return composed(text).replace("\n", "\n\n").split("\n")


def are_subtitles(lines: Sequence[str]) -> bool:
    """Return whether these lines are subtitles in SubRip, WebVTT or SubStation format."""
    return any(map(_SUBTITLE_CUE.match, lines[:_SNIFFED_LINES]))


def subtitle_lines(lines: Sequence[str], name: str) -> list[str]:
    """Return the text of subtitles, with a sentence that runs over several cues on one line."""
    import pysubs2

    if max(map(len, lines)) > limits.SUBTITLE_CHARACTERS:
        raise DataError(
            f"{name} has a subtitle past the limit of {limits.SUBTITLE_CHARACTERS:,} characters. "
            "Save its sentences in a .txt file."
        )
    try:
        cues = pysubs2.SSAFile.from_string("\n".join(lines))
    except (pysubs2.exceptions.Pysubs2Error, ValueError):
        raise NotProseError(f"{name} has subtitles that cannot be read. Save them again.") from None
    sentences: list[list[str]] = []
    is_open = False
    for cue in cues:
        for position, line in enumerate(cue.plaintext.split("\n") if cue.is_text else []):
            if text := line.lstrip("-– ").rstrip():
                is_new_speaker = line.startswith(("-", "–"))
                if is_new_speaker or not (is_open and (position or text[0].islower())):
                    sentences.append([])
                sentences[-1].append(text)
                is_open = not prose.ENDS_LINE.search(text)
    return [" ".join(parts) for parts in sentences]


def is_treebank(lines: Sequence[str]) -> bool:
    """Return whether these lines are in CoNLL-U format."""
    rows = (line for line in lines if line.strip() and not line.startswith("#"))
    return bool(_TREEBANK_ROW.fullmatch(next(rows, "")))


def treebank_lines(lines: Sequence[str]) -> list[str]:
    """Return each sentence of a CoNLL-U file: its `text` comment, or else its words."""
    sentences = []
    for is_sentence, group in groupby(lines, key=lambda line: bool(line.strip())):
        rows = list(group) if is_sentence else []
        if text := next(filter(None, map(_TREEBANK_TEXT.match, rows)), None):
            sentences.append(text[1])
        elif tokens := list(filter(None, map(_TREEBANK_ROW.fullmatch, rows))):
            sentences.append(" ".join(token["form"] for token in tokens if token["id"].isdigit()))
    return sentences
