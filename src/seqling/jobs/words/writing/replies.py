"""Finds the lines of a mail that its sender wrote.

Quotations, forwards and signatures are known by their shape, which is the same in every language.
The signs that another message begins are a rule of dashes, a block of headers, and an attribution
such as "On 5 March 2024, Bo wrote:". Nothing after a sign is kept, unless quote marks show where
the other message ends.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import regex

from seqling.jobs.words.writing.passages import Author
from seqling.text import prose

_QUOTED_LINES = "quoted or forwarded lines"
_SIGNATURE_LINES = "lines of signatures"

# A sign is looked for in so much of a line, which keeps the time linear.
_SEARCHED_CHARACTERS = 500
_FULL_LINE = 55  # A line this long may have been broken by wrapping.
_SHORT_LINE = 30
_MAX_WRAPS = 2  # An attribution or a header may be broken this many times.
_MIN_HEADERS = 3

_INVISIBLE = regex.compile(r"\p{Cf}")  # Such as the direction marks around an Arabic date.
_QUOTE_MARKS = regex.compile(r"\s*(?:(?:[>＞|│]|\p{L}{1,12}>(?=\s|\Z))\s*)+")
_DASH = r"[-_=~*+#\p{Pd}─━═ー]"
_RULE = regex.compile(rf"(?:{_DASH} ?){{3,}}\Z|{_DASH}{{3}}|{_DASH}{{2}}(?:\Z|.*{_DASH}{{2}}\Z)")
_EMPHASIS = regex.compile(r"(\*{2,3})\p{L}.*\1[^*]")
# Some programs run a forward's title and headers on from the sender's last line.
_INLINE_RULE = regex.compile(r"(?<!-)-{4,}+[^-]{1,60}-{4}|_{20}")
_ADDRESS = regex.compile(r"\w@[\w-]+\.\w")
_BRACKETED_ADDRESS = regex.compile(r"[<\[(＜（]\s?[^\s<>\[\]()@]+@[^\s<>\[\]()@]+\s?[>\])＞）]")
_TIME = r"(?<!\d)\d{1,2}(?:[:：.h]| h |[時时시点] ?)\d\d(?!\d)"
_YEAR = r"(?<!\d)\d{4}(?!\d)"
_DATE = (  # With its month as a number or as a word.
    rf"(?<!\d)\d{{1,4}}[./-] ?\w{{1,4}}[./-] ?\d{{1,4}}|\d\D{{1,25}}{_YEAR}|{_YEAR}\D{{1,25}}\d"
)
_DATE_OR_TIME = regex.compile(f"{_DATE}|{_TIME}")
_DATE_AND_TIME = regex.compile(rf"(?:{_DATE}).{{0,25}}?{_TIME}|{_TIME}.{{0,25}}?(?:{_DATE})")
_COLON = "[:：﹕︓៖፦]"
_ENDS_IN_COLON = regex.compile(rf"(?r){_COLON}[*_\s]*\Z")
_LATER_COLON = regex.compile(rf".{{0,80}}\D{_COLON}\s")
_HEADER = regex.compile(
    rf"[*_]*\p{{L}}[\p{{L}}\p{{M}}\s./'’()-]{{0,29}}[*_]*{_COLON}(?!//)[*_\s]*(?P<value>.*)"
)
_DEVICE_NOTE = regex.compile(r"(?i)sent from my \w+")
_ENDS_AS_NAME = regex.compile(r"[\p{L}\p{M}]\Z|\b\p{Lu}\.\Z")
_POSTSCRIPT = regex.compile(r"(?i)\W*(?:p+\.? ?(?:p\.? ?)?[sd]|з\.?ы|υ\.?γ)\b|追伸|추신|又及|ป\.ล")


class _Line(NamedTuple):
    """A line that is not blank."""

    number: int
    text: str  # Without quote marks, and cut to the length that is searched.
    is_quoted: bool
    is_indented: bool
    follows_blank: bool


_NO_LINE = _Line(-1, "", is_quoted=False, is_indented=False, follows_blank=True)


def senders_lines(
    lines: Sequence[str], sender: Author, is_reply: bool, left_out: Counter[str]
) -> list[str]:
    """Return a message's lines, with a blank in place of any that its sender may not have written.

    `is_reply` says that the headers mark the message as a reply or a forward.
    """
    lines = _with_rules_apart(lines)
    parsed = _parse(lines)
    kept = _without_quotations(parsed)
    if is_reply and len(kept) == len(parsed):
        kept = kept[: _likely_quotation_start(kept)]
    left_out[_QUOTED_LINES] += len(parsed) - len(kept)
    unsigned = _without_signature(kept, sender)
    left_out[_SIGNATURE_LINES] += len(kept) - len(unsigned)
    numbers = {line.number for line in unsigned}
    return [line if number in numbers else "" for number, line in enumerate(lines)]


def starts_with_headers(lines: Sequence[str]) -> bool:
    """Return whether a text begins as a mail does, with headers that hold an address."""
    parsed = _parse(lines[:20])
    headers = _headers_at(parsed, 0)
    return len(headers) >= _MIN_HEADERS and any(_ADDRESS.search(line.text) for line in headers)


def _with_rules_apart(lines: Sequence[str]) -> list[str]:
    """Start a new line where a rule follows other text."""
    parted = []
    for line in lines:
        rule = _INLINE_RULE.search(line)
        if rule and rule.start() and not _QUOTE_MARKS.match(line):
            parted += [line[: rule.start()], line[rule.start() :]]
        else:
            parted.append(line)
    return parted


def _parse(lines: Sequence[str]) -> list[_Line]:
    parsed = []
    follows_blank = True
    for number, line in enumerate(lines):
        visible = _INVISIBLE.sub("", line.strip())
        if visible.strip():
            marks = _QUOTE_MARKS.match(visible[:_SEARCHED_CHARACTERS])
            text = visible[marks.end() if marks else 0 :].strip()
            if len(text) > _SEARCHED_CHARACTERS:  # Both ends tell something.
                text = text[: _SEARCHED_CHARACTERS // 2] + text[-_SEARCHED_CHARACTERS // 2 :]
            is_indented = line.startswith("\t") or line[:2].isspace()
            parsed.append(_Line(number, text, bool(marks), is_indented, follows_blank))
        follows_blank = not visible.strip()
    return parsed


def _without_quotations(lines: list[_Line]) -> list[_Line]:
    """Return the lines before the first sign of another message, less those with quote marks."""
    kept: list[_Line] = []
    # Some programs mark only part of a forward. So quote marks are trusted to show where the other
    # message ends only if it begins as a reply's quotation does, with no rule or headers.
    trusts_marks = False
    padded = [_NO_LINE, *lines, _NO_LINE, _NO_LINE]
    for index, line in enumerate(lines):
        previous, following = padded[index], padded[index + 2]
        is_searched = not (line.is_quoted and trusts_marks)
        if is_searched and _is_rule(line.text):
            break
        are_headers = is_searched and _are_headers(_headers_at(lines, index))
        follows_colon = kept[-1:] == [previous] and _ENDS_IN_COLON.search(previous.text)
        if follows_colon and (are_headers or line.is_quoted):
            kept.pop()  # It introduces the other message, as "Bo wrote:" does.
        if not is_searched:
            continue
        wrapped_start = _wrapped_start(kept, line)
        if _is_attribution(line, wrapped_start):
            del kept[len(kept) - len(wrapped_start) :]
            # Its last word may be on a line of its own.
            goes_on = _ENDS_IN_COLON.search(following.text) and not following.follows_blank
            if not (following.is_quoted or (goes_on and padded[index + 3].is_quoted)):
                break
            trusts_marks = True
        elif are_headers:
            break
        elif line.is_quoted:
            trusts_marks = bool(line.text) and not _ENDS_IN_COLON.search(line.text)
        elif not _is_quoted_overflow(previous, line, following):
            kept.append(line)
    return kept


def _is_rule(text: str) -> bool:
    return bool(_RULE.match(text)) and not _EMPHASIS.match(text)


def _headers_at(lines: Sequence[_Line], start: int) -> list[_Line]:
    """Return the first few lines of the form "Label: value" that follow one another from here."""
    headers: list[_Line] = []
    spare_lines = 0  # How many more may belong to the last header's value.
    for line in lines[start : start + _MIN_HEADERS * (_MAX_WRAPS + 1)]:
        if not line.text and headers:  # Only quote marks.
            continue
        # Either blank lines part all the headers, or one ends them.
        if len(headers) > 1 and line.follows_blank and not headers[1].follows_blank:
            break
        if header := _HEADER.fullmatch(line.text):
            headers.append(line)
            is_unfinished = len(line.text) >= _FULL_LINE and not _ends_sentence(line.text)
            spare_lines = _MAX_WRAPS if is_unfinished else int(not header["value"])
        elif spare_lines and not _ends_sentence(line.text):
            spare_lines -= 1
        else:
            break
    return headers


def _are_headers(labelled: Sequence[_Line]) -> bool:
    """Return whether these lines are a mail's headers. With an address, fewer are enough."""
    if len(labelled) >= _MIN_HEADERS:
        return True
    address = _ADDRESS if len(labelled) > 1 else _BRACKETED_ADDRESS
    return any(address.search(line.text) for line in labelled)


def _is_attribution(line: _Line, wrapped_start: Sequence[_Line]) -> bool:
    """Return whether a line says when or by whom the text after it was written."""
    if _ENDS_IN_COLON.search(line.text):
        whole = " ".join(part.text for part in [*wrapped_start, line])
        return bool(_DATE_OR_TIME.search(whole) or _ADDRESS.search(whole))
    if _BRACKETED_ADDRESS.search(line.text):
        return bool(_DATE_OR_TIME.search(line.text))
    stamp = _DATE_AND_TIME.search(line.text)  # The quoted text may run on after the colon.
    return bool(stamp and _LATER_COLON.match(line.text, stamp.end()))


def _wrapped_start(kept: Sequence[_Line], line: _Line) -> list[_Line]:
    """Return the last kept lines, if wrapping has broken them off the start of `line`."""
    start: list[_Line] = []
    for previous in reversed(kept[-_MAX_WRAPS:]):
        is_adjacent = previous.number == line.number - 1
        is_broken = len(previous.text) >= _SHORT_LINE and not _ends_sentence(previous.text)
        if not (is_adjacent and is_broken):
            break
        start.insert(0, previous)
        line = previous
    return start


def _is_quoted_overflow(previous: _Line, line: _Line, following: _Line) -> bool:
    """Return whether a line is the rest of a quoted one, which wrapping left without its mark."""
    if not previous.is_quoted or line.follows_blank or len(previous.text) < _FULL_LINE:
        return False
    quotation_goes_on = following.is_quoted and not following.follows_blank
    return quotation_goes_on or not _ends_sentence(previous.text)


def _likely_quotation_start(lines: Sequence[_Line]) -> int:
    """Return where the quotation of a reply that has no sure sign may start, or else its length."""
    for index, line in enumerate(lines):
        is_stamp = _DATE_AND_TIME.search(line.text) and len(line.text) < _FULL_LINE
        if (
            _ENDS_IN_COLON.search(line.text)
            or (line.is_indented and line.follows_blank and index > 0)
            or (is_stamp and not _ends_sentence(line.text))
            or _BRACKETED_ADDRESS.search(line.text)
            or len(_headers_at(lines, index)) > 1
        ):
            return index
    return len(lines)


def _without_signature(lines: list[_Line], sender: Author) -> list[_Line]:
    """Return the lines up to the name that signs the message, and any postscripts after it."""
    end = _signature_start(lines, sender)
    kept = lines[:end]
    is_postscript = False
    for line in lines[end:]:
        is_postscript = bool(_POSTSCRIPT.match(line.text)) or (
            is_postscript and not line.follows_blank
        )
        if is_postscript:
            kept.append(line)
    return kept


def _signature_start(lines: Sequence[_Line], sender: Author) -> int:
    """Return the index after the sender's name, or after the name under a line like "Regards,"."""
    names = set(_words(f"{sender.name} {sender.address.partition('@')[0]}"))
    for index, line in enumerate(lines):
        if _DEVICE_NOTE.match(line.text):
            return index
        if index == 0:  # A greeting.
            continue
        name, *details = regex.split(r"\s*[|,·•]|\s\p{Pd}\s", line.text, maxsplit=1)
        words = _words(name)
        if words and names.issuperset(words) and not _ends_sentence(line.text):
            return index if details else index + 1
        closing = lines[index - 1].text
        is_closing = index > 1 and len(closing) <= _SHORT_LINE and closing[-1] in ",，،"
        is_name = len(line.text) <= _SHORT_LINE and _ENDS_AS_NAME.search(line.text)
        if is_closing and is_name and not any(word.islower() for word in line.text.split()):
            return index + 1
    return len(lines)


def _words(text: str) -> list[str]:
    return regex.findall(r"[\p{L}\p{M}]+", text.casefold())


def _ends_sentence(text: str) -> bool:
    return bool(prose.ENDS_LINE.search(text))
