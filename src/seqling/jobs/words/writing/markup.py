"""HTML, Markdown and Word documents -> paragraphs."""

import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Mapping
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

from seqling import limits
from seqling.errors import DataError, NotTextError
from seqling.jobs.words.privacy.secrets import HIDDEN
from seqling.reading.lines import too_large_error
from seqling.text.units import composed

_LEFT_OUT = {
    **dict.fromkeys(
        ("script", "style", "head", "title", "template", "svg", "select", "noscript"), ""
    ),
    **dict.fromkeys(("nav", "footer"), "menus and footers"),
    "pre": "blocks of code",
    "blockquote": "quotations",
}
_OTHERS_WORDS = re.compile(r"gmail_(quote|attr|signature)|yahoo_quoted|moz-(signature|cite-prefix)")
_REPLY_STARTS = ("divRplyFwdMsg", "appendonsend")  # In Outlook, all that follows is quoted.
_INLINE = {
    *("a", "abbr", "b", "bdi", "big", "cite", "del", "em", "font", "i", "ins", "mark", "q", "s"),
    *("small", "span", "strong", "sub", "sup", "time", "u", "wbr", "img"),
}
_CODE = ("code", "kbd", "samp", "tt")
_FRONT_MATTER = re.compile(r"(?s)\A(---|\+\+\+)\n.*?\n(\1|\.\.\.)\n")
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


class _Prose(HTMLParser):
    def __init__(self, left_out: Counter[str], skipped: Mapping[str, str]) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._left_out, self._skipped = left_out, skipped
        self._skipping, self._depth = "", 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "body" and self._skipping == "head":  # Its end tag is optional.
            self._skipping = ""
        if self._skipping:
            self._depth += tag == self._skipping
            return
        labels = " ".join(value or "" for name, value in attrs if name in ("class", "id"))
        is_reply = any(own in labels for own in _REPLY_STARTS)
        is_quoted = is_reply or _OTHERS_WORDS.search(labels)
        if tag in _CODE:
            self.parts.append(HIDDEN)
        elif tag not in _INLINE:
            self.parts.append("\n" if tag == "br" else "\n\n")
        if (is_quoted and tag != "br") or tag in self._skipped or tag in _CODE:
            self._skipping, self._depth = "the rest" if is_reply else tag, 1
            if kind := "quotations" if is_quoted else self._skipped.get(tag):
                self._left_out[kind] += 1

    def handle_endtag(self, tag: str) -> None:
        if tag == self._skipping:
            self._depth -= 1
            self._skipping *= self._depth > 0
        elif not self._skipping and tag not in (*_INLINE, "br"):
            self.parts.append("\n\n")

    def handle_data(self, data: str) -> None:
        if not self._skipping:
            self.parts.append(re.sub(r"\s+", " ", data))


def html_lines(
    html: str, left_out: Counter[str], skipped: Mapping[str, str] = _LEFT_OUT
) -> list[str]:
    parser = _Prose(left_out, skipped)
    parser.feed(html)
    parser.close()
    return [line.strip() for line in composed("".join(parser.parts)).split("\n")]


def markdown_lines(text: str, left_out: Counter[str]) -> list[str]:
    from markdown_it import MarkdownIt

    text, left_out["front matter"] = _FRONT_MATTER.subn("", text + "\n")
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    lines = html_lines(html, left_out, _LEFT_OUT | {"table": "tables"})
    # Task boxes and the links of note-taking programs are not in CommonMark.
    return [re.sub(r"^\[[ xX]\] |\[\[(?:[^\]|]*\|)?|\]\]|\[\^\w+\]:?", "", line) for line in lines]


def docx_lines(path: Path) -> list[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.getinfo("word/document.xml").file_size > limits.UNPACKED_BYTES:
                raise too_large_error(path)
            body = ElementTree.fromstring(archive.read("word/document.xml"))
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (zipfile.BadZipFile, KeyError, ElementTree.ParseError, zlib.error, RuntimeError):
        raise NotTextError(f"{path} is not a readable Word document. Save it again.") from None
    marks = {
        f"{_WORD}p": "\n\n",
        f"{_WORD}br": "\n",
        f"{_WORD}tab": " ",
        f"{_WORD}noBreakHyphen": "-",
    }
    parts = (
        own.text or "" if own.tag == f"{_WORD}t" else marks.get(own.tag, "") for own in body.iter()
    )
    return composed("".join(parts)).split("\n")
