"""Finds the lines of a mail that its sender wrote.

Quotations, forwards and signatures are known by their shape, which is the same in every language.
The signs that another message begins are a rule of dashes, a block of headers, and an attribution
such as "On 5 March 2024, Bo wrote:". Nothing after a sign is kept, unless quote marks show where
the other message ends.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

import regex

from seqling.jobs.words.writing.passages import Author
from seqling.text import prose

QUOTED_LINES = "quoted or forwarded lines"
_SIGNATURE_LINES = "lines of signatures"

# A sign is looked for in so much of a line, which keeps the time linear.
_SEARCHED_CHARACTERS = 500
_FULL_LINE = 55  # A line this long may have been broken by wrapping.
_SHORT_LINE = 30
_MAX_WRAPS = 2  # An attribution or a header may be broken this many times.
_MIN_HEADERS = 3
_MAX_HEADER_LINES = 8
_MAX_GREETING_WORDS = 3

_INVISIBLE = regex.compile(r"\p{Cf}")  # Such as the direction marks around an Arabic date.
_QUOTE_MARKS = regex.compile(r"\s*(?:(?:[>＞|│]|\p{L}{1,12}>(?=\s|\Z))\s*)+")
_RARE_QUOTE_MARK = regex.compile(r"[:;»#}%\]~!=]\s|<<")
_LIST_ITEM = regex.compile(r"[-*•–]\s|\d\d?[.)]\s")
_INDENT = regex.compile(r"\t|[ \xa0]{2}")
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


class Envelope(NamedTuple):
    """What a message's headers tell about its text."""

    sender: Author
    recipients: Sequence[Author]
    is_reply: bool  # Or a forward.


def senders_lines(lines: Sequence[str], envelope: Envelope, left_out: Counter[str]) -> list[str]:
    """Return a mail's lines, with a blank in place of any that its sender may not have written."""
    lines = _with_rules_apart(lines)
    parsed = _parse(lines)
    kept, found_message = _without_quotations(parsed)
    names = _names_of(envelope.recipients)
    lacks_quotation = envelope.is_reply and not found_message
    for index in range(len(kept)):
        if _names_writer(kept, index, names) or (
            lacks_quotation and _may_start_quotation(kept, index)
        ):
            kept = kept[:index]
            break
    left_out[QUOTED_LINES] += len(parsed) - len(kept)
    unsigned = _without_signature(kept, envelope.sender)
    left_out[_SIGNATURE_LINES] += len(kept) - len(unsigned)
    numbers = {line.number for line in unsigned}
    return [line if number in numbers else "" for number, line in enumerate(lines)]


def unquoted_lines(lines: list[str], left_out: Counter[str]) -> list[str]:
    """Return the lines of a chat message, less any quotation or mail that was pasted into it."""
    if len(lines) == 1 and not has_quote_marks(lines):
        return lines
    parsed = _parse(lines)
    kept, _ = _without_quotations(parsed)
    left_out[QUOTED_LINES] += len(parsed) - len(kept)
    return [lines[line.number] for line in kept]


def has_quote_marks(lines: Sequence[str]) -> bool:
    """Return whether any line is marked as a quotation."""
    return any(_QUOTE_MARKS.match(line[:_SEARCHED_CHARACTERS]) for line in lines)


def holds_mail(lines: Sequence[str]) -> bool:
    """Return whether a document has a mail's headers or attribution in it, beyond much doubt."""
    first_lines = takewhile(
        lambda line: _HEADER.match(line.text), _parse(lines[:_MAX_HEADER_LINES])
    )
    first_headers = [line.text for line in first_lines]
    if len(first_headers) > _MIN_HEADERS and any(map(_DATE_AND_TIME.search, first_headers)):
        return True
    for number in (number for number, line in enumerate(lines) if "@" in line):
        near = _parse(lines[max(number - _MIN_HEADERS, 0) : number + _MIN_HEADERS + 1])
        for index, line in enumerate(near):
            has_sender = _BRACKETED_ADDRESS.search(line.text)
            if has_sender and _ENDS_IN_COLON.search(line.text) and _DATE_OR_TIME.search(line.text):
                return True
            headers = _headers_at(near, index)
            text = " ".join(header.text for header in headers)
            is_sent = _BRACKETED_ADDRESS.search(text) or _DATE_AND_TIME.search(text)
            if len(headers) >= _MIN_HEADERS and _ADDRESS.search(text) and is_sent:
                return True
    return False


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
            is_indented = bool(_INDENT.match(line))
            parsed.append(_Line(number, text, bool(marks), is_indented, follows_blank))
        follows_blank = not visible.strip()
    return parsed


def _without_quotations(lines: list[_Line]) -> tuple[list[_Line], bool]:
    """Return the lines before the first sign of another message, less those with quote marks.

    Also return whether there is such a message for sure. A bare rule may only start a signature.
    """
    kept: list[_Line] = []
    # Some programs mark only the start of another message. So quote marks are trusted to show its
    # end only once they have marked some of its text.
    trusts_marks = False
    filled = [line for line in lines if line.text]
    padded = [_NO_LINE, *filled, _NO_LINE, _NO_LINE]
    for index, line in enumerate(filled):
        previous, following = padded[index], padded[index + 2]
        is_searched = not (line.is_quoted and trusts_marks)
        if is_searched and _is_rule(line.text):
            has_title = any(map(str.isalpha, line.text))
            return kept, trusts_marks or has_title or _are_headers(_headers_at(filled, index + 1))
        are_headers = is_searched and _are_headers(_headers_at(filled, index))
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
                return kept, True
            trusts_marks = not line.is_quoted
        elif are_headers:
            return kept, True
        elif line.is_quoted:
            trusts_marks = not _ENDS_IN_COLON.search(line.text)
        elif not _is_quoted_overflow(previous, line, following):
            kept.append(line)
    return kept, trusts_marks


def _is_rule(text: str) -> bool:
    return bool(_RULE.match(text)) and not _EMPHASIS.match(text)


def _headers_at(lines: Sequence[_Line], start: int) -> list[_Line]:
    """Return the first few lines of the form "Label: value" that follow one another from here."""
    headers: list[_Line] = []
    spare_lines = 0  # How many more may belong to the last header's value.
    for line in lines[start : start + _MIN_HEADERS * (_MAX_WRAPS + 1)]:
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
    stamp = _DATE_AND_TIME.search(line.text)
    # The other message may run on after the colon.
    return bool(stamp and (line.is_quoted or _LATER_COLON.match(line.text, stamp.end())))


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


def _names_writer(lines: Sequence[_Line], index: int, names: set[str]) -> bool:
    """Return whether a line is like "Bo wrote:", with one of these names."""
    text = lines[index].text
    if _is_greeting(lines, index) or len(text) >= _FULL_LINE or not _ENDS_IN_COLON.search(text):
        return False
    return "," not in text and not names.isdisjoint(_words(text))


def _may_start_quotation(lines: Sequence[_Line], index: int) -> bool:
    """Return whether a line has any sign, however weak, that a quotation starts there."""
    line = lines[index]
    headers = _headers_at(lines, index)
    starts_list = any(_LIST_ITEM.match(item.text) for item in lines[index + 1 : index + 2])
    return bool(
        (_ENDS_IN_COLON.search(line.text) and not (starts_list or _is_greeting(lines, index)))
        or (line.is_indented and line.follows_blank)
        or (_DATE_AND_TIME.search(line.text) and not _ends_sentence(line.text))
        or (_DATE_OR_TIME.search(line.text) and line.text.endswith(("...", "…")))
        or _RARE_QUOTE_MARK.match(line.text)
        or _BRACKETED_ADDRESS.search(line.text)
        or (len(headers) > 1 and any(_DATE_OR_TIME.search(header.text) for header in headers))
    )


def _is_greeting(lines: Sequence[_Line], index: int) -> bool:
    return index == 0 and len(lines[0].text.split()) <= _MAX_GREETING_WORDS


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
    names = _names_of([sender])
    for index, line in enumerate(lines):
        if _DEVICE_NOTE.match(line.text):
            return index
        if index == 0:  # A greeting.
            continue
        name, *details = regex.split(r"\s*[|,·•]|\s\p{Pd}\s", line.text, maxsplit=1)
        words = _words(name)
        is_listed = _ENDS_IN_COLON.search(lines[index - 1].text) or _LIST_ITEM.match(line.text)
        if words and names.issuperset(words) and not (is_listed or _ends_sentence(line.text)):
            return index if details else index + 1
        closing = lines[index - 1].text
        is_closing = index > 1 and len(closing) <= _SHORT_LINE and closing[-1] in ",，،"
        is_name = len(line.text) <= _SHORT_LINE and _ENDS_AS_NAME.search(line.text)
        if is_closing and is_name and not any(word.islower() for word in line.text.split()):
            return index + 1
    return len(lines)


def _names_of(people: Sequence[Author]) -> set[str]:
    """Return the words of these people's names, and of their addresses before the @."""
    return set(_words(" ".join(f"{name} {address.partition('@')[0]}" for name, address in people)))


def _words(text: str) -> list[str]:
    return regex.findall(r"[\p{L}\p{M}]+", text.casefold())


def _ends_sentence(text: str) -> bool:
    return bool(prose.ENDS_LINE.search(text))
