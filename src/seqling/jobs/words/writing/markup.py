"""Extracts the prose of HTML and Markdown, as lines of plain text."""

import re
from collections import Counter
from collections.abc import Mapping, Set
from html.parser import HTMLParser

from seqling.jobs.words.privacy.secrets import HIDDEN
from seqling.text.units import composed

_INVISIBLE_TAGS = ("script", "style", "head", "title", "template", "svg", "select", "noscript")
_RUBY_NOTES = ("rt", "rp")  # The reading that is printed above a word, and its brackets.
# The tags whose content is left out, each with what the user is told it was, if anything.
BASIC_SKIPPED_TAGS = {
    **dict.fromkeys(_INVISIBLE_TAGS, ""),
    **dict.fromkeys(("nav", "footer"), "menus and footers"),
    "pre": "blocks of code",
    "blockquote": "quotations",
}
_INLINE_TAGS = {
    *("a", "abbr", "b", "bdi", "big", "cite", "del", "em", "font", "i", "ins", "mark", "q", "s"),
    *("small", "span", "strong", "sub", "sup", "time", "u", "wbr", "img", "ruby", "rb"),
    *_RUBY_NOTES,
}
_CODE_TAGS = ("code", "kbd", "samp", "tt")
# The element whose end also ends one that was left open.
_ENDED_WITH = {"rt": "ruby", "rp": "ruby"}
_REST_OF_DOCUMENT = "the rest"  # Stands for a tag that is never closed.
# A tag that is never closed makes the parser search the rest of the page, once for each.
_UNCLOSED_TAG = re.compile(r"<(?!!--)(?=[^<>]*+(?:<|\Z))")

_FRONT_MATTER = re.compile(r"(?s)\A(---|\+\+\+)\n.*?\n(\1|\.\.\.)\n")


class ProseParser(HTMLParser):
    """Collects a page's text, with a blank line around each block element."""

    inline_tags: Set[str] = _INLINE_TAGS
    skipped_tags: Mapping[str, str] = BASIC_SKIPPED_TAGS | dict.fromkeys(_RUBY_NOTES, "")
    empty_tags: Set[str] = {"br", "hr", "img", "wbr", "meta", "link", "input"}
    # CommonMark has no task boxes, no [[links]] of note-taking programs and no footnote marks.
    markdown_extensions = re.compile(r"^\[[ xX]\] |\[\[(?:[^\]|]{0,200}+\|)?|\]\]|\[\^\w+\]:?")
    # The classes and ids that mark a quotation or a signature, and those after which all is quoted.
    quotation_label = re.compile(
        r"gmail_(quote|attr|signature)|yahoo_quoted|moz-(signature|cite-prefix)"
    )
    last_label = re.compile("divRplyFwdMsg|appendonsend")

    def __init__(self, left_out: Counter[str], skips_tables: bool = False) -> None:
        super().__init__()
        self._parts: list[str] = []
        self._left_out = left_out
        self._skipped_tags = {**self.skipped_tags, **({"table": "tables"} if skips_tables else {})}
        self._skipped_tag: str | None = None  # Of the element whose content is being left out.
        self._skipped_depth = 0  # How many elements with that tag are open.

    def lines(self, html: str) -> list[str]:
        """Return the prose of a page."""
        self.feed(self.repaired(html))
        self.close()
        return [line.strip() for line in composed("".join(self._parts)).split("\n")]

    def repaired(self, html: str) -> str:
        """Return a page in which any tag or comment that never ends is plain text."""
        end = html.rfind("-->") + 1
        return _UNCLOSED_TAG.sub("&lt;", html[:end] + html[end:].replace("<!--", "&lt;!--"))

    def parse_marked_section(self, start: int, report: int = 1) -> int:
        """Take an unknown <![section]> for a comment, as a browser does."""
        try:
            return int(super().parse_marked_section(start, report))  # type: ignore[arg-type]
        except AssertionError:
            return int(self.parse_bogus_comment(start))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        """Add the break that an element makes, and start to skip it if it is not prose."""
        if tag == "body" and self._skipped_tag == "head":  # The end tag of `head` is optional.
            self._skipped_tag = None
        if self._skipped_tag:
            if tag == self._skipped_tag:
                self._skipped_depth += 1
            return

        if tag in _CODE_TAGS:
            self._parts.append(HIDDEN)
        elif tag not in self.inline_tags:
            self._parts.append("\n" if tag == "br" else "\n\n")

        labels = " ".join(value or "" for name, value in attrs if name in ("class", "id"))
        is_last = self.last_label.search(labels)
        is_quoted = is_last or (self.quotation_label.search(labels) and tag not in self.empty_tags)
        if is_quoted or tag in self._skipped_tags or tag in _CODE_TAGS:
            self._skipped_tag = _REST_OF_DOCUMENT if is_last else tag
            self._skipped_depth = 1
            if description := "quotations" if is_quoted else self._skipped_tags.get(tag):
                self._left_out[description] += 1

    def handle_endtag(self, tag: str) -> None:
        """Stop skipping at the end of the skipped element, or add the break after a block."""
        if tag == self._skipped_tag:
            self._skipped_depth -= 1
            if self._skipped_depth == 0:
                self._skipped_tag = None
        elif self._skipped_tag:
            if tag == _ENDED_WITH.get(self._skipped_tag):
                self._skipped_tag = None
        elif tag not in self.inline_tags and tag != "br":
            self._parts.append("\n\n")

    def handle_data(self, data: str) -> None:
        """Add text, with its white space collapsed as a browser would."""
        if not self._skipped_tag:
            self._parts.append(re.sub(r"\s+", " ", data))


def html_lines(html: str, left_out: Counter[str]) -> list[str]:
    """Return the prose of a web page, and count everything else in `left_out`."""
    return ProseParser(left_out).lines(html)


def markdown_lines(
    text: str, left_out: Counter[str], parser_class: type[ProseParser] = ProseParser
) -> list[str]:
    """Return the prose of a Markdown document, and count everything else in `left_out`."""
    from markdown_it import MarkdownIt

    text, front_matter_count = _FRONT_MATTER.subn("", text + "\n")
    left_out["front matter"] = front_matter_count
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    lines = parser_class(left_out, skips_tables=True).lines(html)
    return [parser_class.markdown_extensions.sub("", line) for line in lines]
