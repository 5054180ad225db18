"""Reads a chat that was saved as plain text.

A chat is known by its shape, in any language: its lines have a stamp of digits, and beside the
stamp one of a few names that recur. conversations.py finds the chats that fit no layout here.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import regex

from seqling.jobs.words.writing.conversations import day_of, speak_on_one_day
from seqling.jobs.words.writing.passages import Author, Passage, Writing
from seqling.jobs.words.writing.replies import unquoted_lines
from seqling.reading.texts import Document

_SEARCHED_CHARACTERS = 150  # Of each line, for a stamp and a name.
_MAX_TITLE_LINES = 20  # A chat's first message comes within so many lines,
_MIN_MESSAGE_SHARE = 0.05  # or else this share of all the lines begin a message.
_MIN_DATED_GROUPS = 4  # A stamp with so many numbers has a date and a time.

# A stamp's groups of digits are parted by marks or short words, such as "klo", "下午" and "März".
_GAP = r"(?:(?![:：]\s|\s[-–—|]\s\D|\t\D|,\S[^\d,]*,)[^\d\]）)<>+\"]){1,16}"
_DIGITS = rf"\d{{1,4}}(?:{_GAP}\d{{1,4}}){{1,7}}(?!\d)|\d{{9,14}}"
_HALF_OF_DAY = r"(?:\s?[AaPp]\.?\s?[Mm]\b\.?)?+"
_STAMP = rf"[^\d:：<]{{0,32}}?(?P<stamp>{_DIGITS}){_HALF_OF_DAY}"
_STAMP_END = r"(?:[^\d:：<\]）)]{0,16}?(?:[\]）)】]\s*(?:[-–—]\s)?|\s[-–—|]\s|[,，]\s|\t)|\s)\s*"
_NAME = r"(?P<name>[^\s:：<][^:：\t]{0,60}?)"
_COLON = r"(?:\s?:(?:\s|\Z)|\s?：|\t)"


class _Layout(NamedTuple):
    """One way to begin a message."""

    pattern: "regex.Pattern[str]"
    is_plain_sign: bool = False  # With a full stamp, one such line shows a chat.
    name_leads: bool = False  # The name stands where a diary has the day of the week.
    has_long_messages: bool = True


_LAYOUTS = [
    # 5.3.2024 klo 15.04 - Ann: text
    _Layout(regex.compile(f"{_STAMP}{_STAMP_END}{_NAME}{_COLON}"), is_plain_sign=True),
    # [15:04] <ann> text
    _Layout(
        regex.compile(rf"(?:{_STAMP}{_STAMP_END})?<[ @+]?(?P<name>[^\s<>/]{{1,40}})>\s"),
        has_long_messages=False,
    ),
    # Ann (15:04): text
    _Layout(regex.compile(rf"\[?{_NAME}\]?\s*[\[(（]{_STAMP}[^\d\]）)]{{0,16}}[\]）)][:：]?\s*")),
    # 15:04 | Ann | text, and other separators
    _Layout(
        regex.compile(
            rf"{_STAMP}(?:[^\d\])|]{{0,16}}?(?:[\])|]|\s-\s)\s*|[\s,;\"]+)"
            r"(?P<name>[^\W\d][^:|>,;\"]{0,40}?)(?:\s?[:|>\"]+|[,;](?!\s)|\s-\s)\s*"
        )
    ),
    # 2024-03-05 15:04 Ann, with the text on the next line
    _Layout(regex.compile(rf"{_STAMP}{_STAMP_END}{_NAME}(?<![.!?。])\s*\Z")),
    # Ann — 05/03/2024 15:04, likewise
    _Layout(
        regex.compile(
            rf"(?P<name>[^\s\d:：][^:：]{{0,40}}?)\s*[,—–-]?\s+(?P<stamp>{_DIGITS})\D{{0,6}}\Z"
        ),
        name_leads=True,
    ),
]
_STARTS_WITH_STAMP = regex.compile(rf"\W{{0,3}}(?:{_DIGITS})")
_TIME = regex.compile(r"(?<!\d)\d{1,2}[:：]\d\d(?!\d)")
_DIGIT_GROUP = regex.compile(r"\d+")
_MAY_BEGIN_MESSAGE = regex.compile(r"\d\D{1,16}\d|\d{9}|\A<")
_NOT_IN_NAME = regex.compile(r"[\p{Cf}~*\"]")
# What the app itself writes in place of a message.
_PLACEHOLDER = regex.compile(
    r"<[^>]*>|\u200e.*|.* \(file attached\)|null|(This message was|You) deleted( this message)?\.?"
    r"|(image|video|audio|sticker|GIF|document) omitted"
)
_APP_NOTE = regex.compile(r"\u200e?<[^<>]{1,60}>\Z")  # Such as <This message was edited>.
_NOT_MESSAGES = "notices and media"


class _Start(NamedTuple):
    """The beginning of a message."""

    name: str
    stamp: str
    shape: str  # The stamp and the character after it, with a zero for each number.
    end: int  # Where the text begins in the line.


def read_chat(document: Document) -> Writing | None:
    """Return the messages of a chat in plain text, or None if the text is no chat."""
    lines = document.lines
    layout, starts = _find_starts(lines)
    if not starts:
        return None
    writing = Writing(document.account)
    shapes = {start.shape for start in starts.values() if start.stamp}
    title: list[str] = []
    message: list[str] | None = title  # The latest message's lines, unless it was left out.
    for index, line in enumerate(lines):
        if start := starts.get(index):
            message = []
            writing.passages.append(Passage([message], Author(start.name)))
            line = line[start.end :]
            if _is_pasted_message(line):
                message = None
        elif _has_stamp(line, shapes) or not layout.has_long_messages:
            message = None  # A notice, or a message whose start was not understood.
        if not line.strip():
            continue
        if message is None or _PLACEHOLDER.fullmatch(line):
            writing.left_out[_NOT_MESSAGES] += 1
        else:
            message.append(_APP_NOTE.sub("", line).rstrip())
    for passage in writing.passages:
        passage.blocks = [unquoted_lines(passage.blocks[0], writing.left_out)]
    passages = [Passage([title], Author()), *writing.passages]
    writing.passages = [passage for passage in passages if passage.blocks[0]]
    return writing


def _find_starts(lines: Sequence[str]) -> tuple[_Layout, dict[int, _Start]]:
    """Return the layout that explains the most lines, and its starts by the index of their line."""
    heads = {
        index: head
        for index, line in enumerate(lines)
        if _MAY_BEGIN_MESSAGE.search(head := line[:_SEARCHED_CHARACTERS])
    }
    min_count = _MIN_MESSAGE_SHARE * sum(map(bool, lines))
    best: tuple[_Layout, dict[int, _Start]] = _LAYOUTS[0], {}
    if len(heads) < min_count and min(heads, default=0) > _MAX_TITLE_LINES:
        return best
    best_rank = (False, 0)
    for layout in _LAYOUTS:
        matches = ((index, layout.pattern.match(head)) for index, head in heads.items())
        starts = {index: _start_of(match) for index, match in matches if match}
        count = _count_sure_starts(layout, list(starts.values()))
        is_early = min(starts, default=0) <= _MAX_TITLE_LINES and count > max(len(heads) / 2, 1)
        # A layout that finds only one name may have taken a part of the stamp for it.
        rank = len({start.name for start in starts.values()}) > 1, count
        if count > len(starts) / 2 and (is_early or count >= min_count) and rank > best_rank:
            best, best_rank = (layout, starts), rank
    return best


def _start_of(match: "regex.Match[str]") -> _Start:
    name = " ".join(_NOT_IN_NAME.sub("", match["name"]).split()).rstrip(",")
    stamp = match["stamp"] or ""
    following = match.string[match.end("stamp") :][:1] or "\n"
    return _Start(name, stamp, _DIGIT_GROUP.sub("0", stamp) + following, match.end())


def _count_sure_starts(layout: _Layout, starts: Sequence[_Start]) -> int:
    """Count the starts whose name recurs among others, or which are plain signs by themselves."""
    name_counts = Counter(start.name for start in starts)
    if layout.name_leads and not speak_on_one_day([(s.name, day_of(s.stamp)) for s in starts]):
        return 0
    count = 0
    for start in starts:
        is_dated = _is_dated(start.stamp)
        is_stamp = layout.is_plain_sign or is_dated or _TIME.search(start.stamp) or not start.stamp
        takes_turns = len(name_counts) > 1 and name_counts[start.name] > 1
        if (is_stamp and takes_turns) or (is_dated and layout.is_plain_sign):
            count += 1
    return count


def _has_stamp(line: str, shapes: set[str]) -> bool:
    """Return whether a line begins with a time stamp, or has one of these shapes anywhere."""
    shape = _DIGIT_GROUP.sub("0", line[:_SEARCHED_CHARACTERS]) + "\n"
    if "0" not in shape:
        return False
    stamp = _STARTS_WITH_STAMP.match(line[:_SEARCHED_CHARACTERS])
    if stamp and (_TIME.search(stamp[0]) or _is_dated(stamp[0])):
        return True
    return any(known in shape for known in shapes)


def _is_pasted_message(text: str) -> bool:
    match = _LAYOUTS[0].pattern.match(text[:_SEARCHED_CHARACTERS])
    return bool(match and _is_dated(match["stamp"]))


def _is_dated(stamp: str) -> bool:
    return len(_DIGIT_GROUP.findall(stamp)) >= _MIN_DATED_GROUPS
