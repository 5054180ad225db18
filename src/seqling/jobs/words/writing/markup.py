"""Extracts the prose of HTML, Markdown and Word documents, as lines of plain text."""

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

_INVISIBLE_TAGS = ("script", "style", "head", "title", "template", "svg", "select", "noscript")
# The tags whose content is left out, each with what the user is told it was, if anything.
_SKIPPED_TAGS = {
    **dict.fromkeys(_INVISIBLE_TAGS, ""),
    **dict.fromkeys(("nav", "footer"), "menus and footers"),
    "pre": "blocks of code",
    "blockquote": "quotations",
}
_INLINE_TAGS = {
    *("a", "abbr", "b", "bdi", "big", "cite", "del", "em", "font", "i", "ins", "mark", "q", "s"),
    *("small", "span", "strong", "sub", "sup", "time", "u", "wbr", "img"),
}
_CODE_TAGS = ("code", "kbd", "samp", "tt")
# The classes and ids with which mail programs mark quotations and signatures.
_QUOTE_LABEL = re.compile(r"gmail_(quote|attr|signature)|yahoo_quoted|moz-(signature|cite-prefix)")
_OUTLOOK_REPLY_LABELS = ("divRplyFwdMsg", "appendonsend")  # All that follows one is quoted.
_REST_OF_DOCUMENT = "the rest"  # Stands for a tag that is never closed.

_FRONT_MATTER = re.compile(r"(?s)\A(---|\+\+\+)\n.*?\n(\1|\.\.\.)\n")
# CommonMark has no task boxes, no [[links]] of note-taking programs and no footnote marks.
_MARKDOWN_EXTENSIONS = r"^\[[ xX]\] |\[\[(?:[^\]|]*\|)?|\]\]|\[\^\w+\]:?"

_DOCX_NAMESPACE = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_DOCX_TEXT_TAG = f"{_DOCX_NAMESPACE}t"
_DOCX_SEPARATORS = {
    f"{_DOCX_NAMESPACE}p": "\n\n",
    f"{_DOCX_NAMESPACE}br": "\n",
    f"{_DOCX_NAMESPACE}tab": " ",
    f"{_DOCX_NAMESPACE}noBreakHyphen": "-",
}


class _ProseParser(HTMLParser):
    """Collects a page's text in `parts`, with a blank line around each block element."""

    def __init__(self, left_out: Counter[str], skipped_tags: Mapping[str, str]) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._left_out = left_out
        self._skipped_tags = skipped_tags
        self._skipped_tag: str | None = None  # Of the element whose content is being left out.
        self._skipped_depth = 0  # How many elements with that tag are open.

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        """Add the break that an element makes, and start to skip it if it is not prose."""
        if tag == "body" and self._skipped_tag == "head":  # The end tag of `head` is optional.
            self._skipped_tag = None
        if self._skipped_tag:
            if tag == self._skipped_tag:
                self._skipped_depth += 1
            return

        if tag in _CODE_TAGS:
            self.parts.append(HIDDEN)
        elif tag not in _INLINE_TAGS:
            self.parts.append("\n" if tag == "br" else "\n\n")

        labels = " ".join(value or "" for name, value in attrs if name in ("class", "id"))
        starts_reply = any(label in labels for label in _OUTLOOK_REPLY_LABELS)
        is_quoted = starts_reply or _QUOTE_LABEL.search(labels)
        if (is_quoted and tag != "br") or tag in self._skipped_tags or tag in _CODE_TAGS:
            self._skipped_tag = _REST_OF_DOCUMENT if starts_reply else tag
            self._skipped_depth = 1
            description = "quotations" if is_quoted else self._skipped_tags.get(tag)
            if description:
                self._left_out[description] += 1

    def handle_endtag(self, tag: str) -> None:
        """Stop skipping at the end of the skipped element, or add the break after a block."""
        if tag == self._skipped_tag:
            self._skipped_depth -= 1
            if self._skipped_depth == 0:
                self._skipped_tag = None
        elif not self._skipped_tag and tag not in _INLINE_TAGS and tag != "br":
            self.parts.append("\n\n")

    def handle_data(self, data: str) -> None:
        """Add text, with its white space collapsed as a browser would."""
        if not self._skipped_tag:
            self.parts.append(re.sub(r"\s+", " ", data))


def html_lines(
    html: str, left_out: Counter[str], skipped_tags: Mapping[str, str] = _SKIPPED_TAGS
) -> list[str]:
    """Return the prose of a web page, and count everything else in `left_out`."""
    parser = _ProseParser(left_out, skipped_tags)
    parser.feed(html)
    parser.close()
    return [line.strip() for line in composed("".join(parser.parts)).split("\n")]


def markdown_lines(text: str, left_out: Counter[str]) -> list[str]:
    """Return the prose of a Markdown document, and count everything else in `left_out`."""
    from markdown_it import MarkdownIt

    text, front_matter_count = _FRONT_MATTER.subn("", text + "\n")
    left_out["front matter"] = front_matter_count
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    lines = html_lines(html, left_out, _SKIPPED_TAGS | {"table": "tables"})
    return [re.sub(_MARKDOWN_EXTENSIONS, "", line) for line in lines]


def docx_lines(path: Path) -> list[str]:
    """Return the text of a Word document's body."""
    parts = []
    for element in _read_docx_body(path).iter():
        if element.tag == _DOCX_TEXT_TAG:
            parts.append(element.text or "")
        elif element.tag in _DOCX_SEPARATORS:
            parts.append(_DOCX_SEPARATORS[element.tag])
    return composed("".join(parts)).split("\n")


def _read_docx_body(path: Path) -> ElementTree.Element:
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.getinfo("word/document.xml").file_size > limits.UNPACKED_BYTES:
                raise too_large_error(path)
            return ElementTree.fromstring(archive.read("word/document.xml"))
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except (zipfile.BadZipFile, KeyError, ElementTree.ParseError, zlib.error, RuntimeError):
        raise NotTextError(f"{path} is not a readable Word document. Save it again.") from None
