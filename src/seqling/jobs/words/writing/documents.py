"""Extracts the prose of Word documents, subtitles and treebanks."""

import html
import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from itertools import dropwhile, groupby
from xml.parsers import expat

from seqling import limits
from seqling.errors import DataError, NotProseError
from seqling.jobs.words.writing.passages import Author, Passage, split_into_blocks
from seqling.text import prose
from seqling.text.units import composed

_DOCX_BODY = re.compile(r"word/document\d?\.xml")
_DOCX_SEPARATORS = {"p": "\n\n", "br": "\n", "cr": "\n", "tab": " ", "noBreakHyphen": "-"}
# An old copy of a text box, text that was deleted or moved away, a reading aid, and a formula.
_DOCX_SKIPPED = ("Fallback", "del", "moveFrom", "rt", "oMath", "pPr")
_CUE_TIMES = re.compile(r"\s*+[\d:]++[.,]\d++ +--> +[\d:]")
_CUE_MARKUP = re.compile(r"<[^<>]*+>|\{\\[^{}]*+\}")
_VOICE_TAG = re.compile(r"<v[\w.]{0,40} ([^<>]{1,60})>")
_SPEAKER = re.compile(r"([^\W\d][^:.!?\n]{0,40}): ")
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


def are_subtitles(lines: Sequence[str]) -> bool:
    """Return whether these lines are subtitles in SubRip or WebVTT format."""
    return any(map(_CUE_TIMES.match, lines[:_SNIFFED_LINES]))


def subtitle_passages(lines: Sequence[str]) -> list[Passage]:
    """Return subtitles as one document or, if most cues name a speaker, as those people's turns."""
    cues = []
    for _, group in groupby(lines, key=lambda line: bool(line.strip())):
        from_times = list(dropwhile(lambda line: not _CUE_TIMES.match(line), group))
        text = _CUE_MARKUP.sub("", _VOICE_TAG.sub(r"\1: ", "\n".join(from_times[1:])))
        if text.strip():
            cues.append(html.unescape(text))
    speakers = [_SPEAKER.match(cue) for cue in cues]
    if sum(map(bool, speakers)) <= len(cues) / 2:
        return [Passage(split_into_blocks(_joined_cues(cues)))]
    return [
        Passage([_joined_cues([cue[speaker.end() :]])], Author(speaker[1].strip()))
        for cue, speaker in zip(cues, speakers, strict=True)
        if speaker
    ]


def without_cue_times(lines: Sequence[str]) -> list[str]:
    """Return subtitles' lines without the times, which would pass for a chat's stamps.

    A time stays above a line that may name the speaker of the next.
    """

    def may_name_speaker(cue: Sequence[str]) -> bool:
        if len(cue) < 2 or not cue[1].strip():
            return False
        return cue[0].istitle() and all(map(str.isalpha, cue[0].split()))

    return [
        line
        for index, line in enumerate(lines)
        if not _CUE_TIMES.match(line) or may_name_speaker(lines[index + 1 : index + 3])
    ]


def _joined_cues(cues: Sequence[str]) -> list[str]:
    """Return the lines of some cues, with a sentence that runs over several on one line."""
    sentences: list[list[str]] = []
    is_open = False
    for cue in cues:
        for position, line in enumerate(cue.split("\n")):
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
