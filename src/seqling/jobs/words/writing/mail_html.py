"""Writes a mail's HTML part as plain text, with the marks that show other people's text in that."""

import re
from collections import Counter

from seqling.jobs.words.writing.markup import ProseParser

RULE = "--- Forwarded ---"
_QUOTATION_TAGS = ("blockquote", "includetail")
# These are looked for in an element's class, id, name and style.
_QUOTATION_LABEL = re.compile(r"(?i)quot|zmail_extra|reply-?section|border-left: ?[1-9]")
_RULE_LABEL = re.compile(
    r"(?i)rply|fwd|forward|appendonsend|olk_src|reference-?message|border-top: ?solid"
)
# Within the parser's output, these two lines of one character enclose a quotation.
_OPENING, _CLOSING = "\x01", "\x02"


class _MailParser(ProseParser):
    """Leaves out signatures, and marks quotations and the starts of forwards."""

    skipped_tags = {  # noqa: RUF012
        tag: kind
        for tag, kind in ProseParser.skipped_tags.items()
        if tag not in ("blockquote", "pre")
    }
    # Apple's element of that name may hold the whole message.
    quotation_label = re.compile(r"(?i)(?<!AppleMail)signature")
    last_label = re.compile("(?!)")

    def __init__(self) -> None:
        super().__init__(Counter())
        self._quoted_tag: str | None = None  # Of the outermost quotation that is open.
        self._quoted_depth = 0  # How many elements with that tag are open.
        self._is_preformatted = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        """Mark the start of a quotation or of a forward."""
        labels = " ".join(value or "" for name, value in attrs if name in ("class", "id", "name"))
        style = "".join(re.findall(r"border-\w+: ?\w+", dict(attrs).get("style") or ""))
        self._is_preformatted |= tag == "pre"
        if self._quoted_tag:
            self._quoted_depth += tag == self._quoted_tag
        elif tag == "hr" or _RULE_LABEL.search(labels + style):
            self._parts.append(f"\n\n{RULE}\n\n")
        elif tag not in self.empty_tags and (
            tag in _QUOTATION_TAGS or _QUOTATION_LABEL.search(labels + style)
        ):
            self._quoted_tag, self._quoted_depth = tag, 1
            self._parts.append(f"\n\n{_OPENING}\n")
        super().handle_starttag(tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        """Mark the end of a quotation."""
        super().handle_endtag(tag)
        self._is_preformatted &= tag != "pre"
        if tag == self._quoted_tag:
            self._quoted_depth -= 1
            if self._quoted_depth == 0:
                self._quoted_tag = None
                self._parts.append(f"\n{_CLOSING}\n\n")

    def handle_data(self, data: str) -> None:
        """Add text. Within <pre>, its lines stay apart."""
        data = data.replace(_OPENING, "").replace(_CLOSING, "")
        for index, line in enumerate(data.split("\n") if self._is_preformatted else [data]):
            if index:
                self._parts.append("\n")
            super().handle_data(line)


def mail_html_lines(html: str) -> list[str]:
    """Return the text of an HTML part, with > before each quoted line and RULE before a forward."""
    lines = []
    is_quoted = False
    for line in _MailParser().lines(html):
        if line in (_OPENING, _CLOSING):
            is_quoted = line == _OPENING
        else:
            lines.append(f"> {line}" if is_quoted and line else line)
    return lines
