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
_EMPTY_TAGS = ("br", "hr", "img", "wbr", "meta", "link", "input")
# The element whose end also ends one that was left open.
_ENDED_WITH = {"rt": "ruby", "rp": "ruby"}
_REST_OF_DOCUMENT = "the rest"  # Stands for a tag that is never closed.
# A tag that is never closed makes the parser search the rest of the page, once for each.
_UNCLOSED_TAG = re.compile(r"<(?!!--)(?=[^<>]*+(?:<|\Z))")

_FRONT_MATTER = re.compile(r"(?s)\A(---|\+\+\+)\n.*?\n(\1|\.\.\.)\n")
# CommonMark has no task boxes, no [[links]] of note-taking programs and no footnote marks.
_MARKDOWN_EXTENSIONS = r"^\[[ xX]\] |\[\[(?:[^\]|]{0,200}+\|)?|\]\]|\[\^\w+\]:?"


class ProseParser(HTMLParser):
    """Collects a page's text, with a blank line around each block element."""

    inline_tags: Set[str] = _INLINE_TAGS
    skipped_tags: Mapping[str, str] = BASIC_SKIPPED_TAGS | dict.fromkeys(_RUBY_NOTES, "")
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
        self.feed(html)
        self.close()
        return [line.strip() for line in composed("".join(self._parts)).split("\n")]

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
        is_quoted = is_last or (self.quotation_label.search(labels) and tag not in _EMPTY_TAGS)
        if is_quoted or tag in self._skipped_tags or tag in _CODE_TAGS:
            self._skipped_tag = _REST_OF_DOCUMENT if is_last else tag
            self._skipped_depth = 1
            self.leave_out("quotations" if is_quoted else self._skipped_tags.get(tag, ""))

    def leave_out(self, description: str) -> None:
        """Note that an element is being left out."""
        if description:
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


class _MailParser(ProseParser):
    """Writes a mail's HTML as its plain copy would be, with a quote mark for each quotation."""

    quotation_label = re.compile(r"(?i)quot|signature")
    last_label = re.compile(r"(?i)rply|fwd|forward|appendonsend|olk_src|reference-?message")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        """Also write a horizontal line as a rule of dashes."""
        style = dict(attrs).get("style") or ""
        if not self._skipped_tag and (tag == "hr" or re.search(r"border-top: ?solid", style)):
            self._parts.append("\n\n---\n\n")
        super().handle_starttag(tag, attrs)

    def leave_out(self, description: str) -> None:
        """Put a quoted line in the place of a quotation."""
        super().leave_out(description)
        if description == "quotations":
            self._parts.append("\n\n>\n\n")


def html_lines(html: str, left_out: Counter[str]) -> list[str]:
    """Return the prose of a web page, and count everything else in `left_out`."""
    return ProseParser(left_out).lines(_with_closed_tags(html))


def mail_html_lines(html: str) -> tuple[list[str], bool]:
    """Return the text of a mail's HTML part, and whether its markup shows any quotation."""
    left_out: Counter[str] = Counter()
    lines = _MailParser(left_out).lines(_with_closed_tags(html))
    return lines, "quotations" in left_out or "---" in lines


def _with_closed_tags(html: str) -> str:
    """Return a page up to any comment that never ends, with each < that no > closes as text."""
    unclosed_comment = html.find("<!--", html.rfind("-->") + 1)
    return _UNCLOSED_TAG.sub("&lt;", html if unclosed_comment < 0 else html[:unclosed_comment])


def markdown_lines(
    text: str, left_out: Counter[str], parser_class: type[ProseParser] = ProseParser
) -> list[str]:
    """Return the prose of a Markdown document, and count everything else in `left_out`."""
    from markdown_it import MarkdownIt

    text, front_matter_count = _FRONT_MATTER.subn("", text + "\n")
    left_out["front matter"] = front_matter_count
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    lines = parser_class(left_out, skips_tables=True).lines(_with_closed_tags(html))
    return [re.sub(_MARKDOWN_EXTENSIONS, "", line) for line in lines]
