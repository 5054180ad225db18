"""Reads a chat that was saved as plain text.

A chat is known by its shape, in any language: its lines have a stamp of digits, and beside the
stamp one of a few names that recur.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import regex

from seqling.jobs.words.writing.passages import Author, Passage, Writing
from seqling.reading.texts import Document

_SEARCHED_CHARACTERS = 150  # Of each line, for a stamp and a name.
_MAX_TITLE_LINES = 20  # A chat's first message comes within so many lines,
_MIN_MESSAGE_SHARE = 0.05  # or else this share of all the lines begin a message.
_MIN_STAMPED_SHARE = 0.15
_MAX_NAME_LENGTH = 60

# A stamp's groups of digits are parted by marks or short words, such as "klo", "下午" and "März".
_GAP = r"(?:(?![:：]\s|\s[-–—]\s\D|\t\D)[^\d\]）)<>+]){1,16}"
_DIGITS = rf"\d{{1,4}}(?:{_GAP}\d{{1,4}}){{1,7}}(?!\d)|\d{{9,14}}"
_HALF_OF_DAY = r"(?:\s?[AaPp]\.?\s?[Mm]\b\.?)?+"
_STAMP = rf"(?P<stamp>[^\d:：<]{{0,16}}?(?:{_DIGITS}){_HALF_OF_DAY})"
_STAMP_END = r"(?:[^\d:：<\]）)]{0,16}?(?:[\]）)】]\s*(?:[-–—]\s)?|\s[-–—|]\s|[,，]\s|\t)|\s)\s*"
_NAME = rf"(?P<name>[^\s:：<][^:：\t]{{0,{_MAX_NAME_LENGTH}}}?)"
_COLON = r"(?:\s?:(?:\s|\Z)|\s?：|\t)"
_NAME_END = r"\s*[,—–-]?\s*"
# The ways to begin a message. In the last two, its text starts on the next line.
_LAYOUTS = [
    regex.compile(layout)
    for layout in (
        rf"{_STAMP}{_STAMP_END}{_NAME}{_COLON}",  # 5.3.2024 klo 15.04 - Ann: text
        rf"(?:{_STAMP}{_STAMP_END})?<[ @+]?(?P<name>[^\s<>/]{{1,40}})>\s",  # [15:04] <ann> text
        rf"\[?{_NAME}\]?\s*[\[(（]{_STAMP}[^\d\]）)]{{0,16}}[\]）)][:：]?\s*",  # Ann (15:04): text
        rf"{_STAMP}{_STAMP_END}{_NAME}\s*\Z",  # 2024-03-05 15:04 Ann
        rf"(?P<name>[^\s\d:：][^\d:：]{{0,40}}?){_NAME_END}\s(?P<stamp>{_DIGITS})[^\d]{{0,6}}\Z",
    )
]
_STARTS_WITH_STAMP = regex.compile(rf"\W{{0,3}}(?:{_DIGITS})")
_TIME = regex.compile(r"(?<!\d)\d{1,2}[:：]\d\d(?!\d)")
_DIGIT_GROUP = regex.compile(r"\d+")
_MIN_DATED_GROUPS = 4  # A stamp with so many numbers has a date and a time.
_MAY_BEGIN_MESSAGE = regex.compile(r"\d\D{1,16}\d|\d{9}|\A<")
_INVISIBLE = regex.compile(r"[\p{Cf}~]")
# What the app itself writes in place of a message.
_PLACEHOLDER = regex.compile(
    r"<[^>]*>|\u200e.*|.* \(file attached\)|null|(This message was|You) deleted( this message)?\.?"
    r"|(image|video|audio|sticker|GIF|document) omitted"
)
_APP_NOTE = regex.compile(r"\u200e?<[^<>]{1,60}>\Z")  # Such as <This message was edited>.
_NOT_MESSAGES = "notices and media"

_Starts = dict[int, "regex.Match[str]"]  # The start of each message, by the index of its line.


def read_chat(document: Document) -> Writing | None:
    """Return the messages of a chat in plain text, or None if the text is no chat."""
    lines = document.lines
    starts = _message_starts(lines)
    if not starts:
        return None
    writing = Writing(document.account)
    message: list[str] | None = None  # The latest message's lines, unless it was left out.
    for index, line in enumerate(lines):
        if start := starts.get(index):
            message = []
            writing.passages.append(Passage([message], Author(_name_of(start))))
            line = line[start.end() :]
        elif _STARTS_WITH_STAMP.match(line) and _has_time(line):
            message = None  # A notice, or a message whose start was not understood.
        if not line.strip():
            continue
        if message is None or _PLACEHOLDER.fullmatch(line):
            writing.left_out[_NOT_MESSAGES] += 1
        elif line.lstrip().startswith(">"):
            writing.left_out["quoted or forwarded lines"] += 1
        else:
            message.append(_APP_NOTE.sub("", line).rstrip())
    writing.passages = [passage for passage in writing.passages if passage.blocks[0]]
    return writing


def _message_starts(lines: Sequence[str]) -> _Starts:
    """Return where the messages begin, in the layout that explains the most lines."""
    heads = {
        index: head
        for index, line in enumerate(lines)
        if _MAY_BEGIN_MESSAGE.search(head := line[:_SEARCHED_CHARACTERS])
    }
    line_count = sum(map(bool, lines))
    if len(heads) < _MIN_MESSAGE_SHARE * line_count and min(heads, default=0) > _MAX_TITLE_LINES:
        return {}
    best: _Starts = {}
    best_rank = (False, 0)
    for layout in _LAYOUTS:
        starts = {index: start for index, head in heads.items() if (start := layout.match(head))}
        count = _count_sure_starts(starts.values())
        is_early = min(starts, default=0) <= _MAX_TITLE_LINES and count > len(heads) / 2
        is_chat = count > len(starts) / 2 and (is_early or count >= _MIN_MESSAGE_SHARE * line_count)
        # A layout that finds only one name may have taken a word such as PM for it.
        rank = len(set(map(_name_of, starts.values()))) > 1, count
        if is_chat and rank > best_rank:
            best, best_rank = starts, rank
    return best


def _count_sure_starts(starts: Iterable["regex.Match[str]"]) -> int:
    """Count the starts whose name recurs, or which have a full date and time and then a colon."""
    starts = list(starts)
    name_counts = Counter(map(_name_of, starts))
    count = 0
    for start in starts:
        stamp = start["stamp"] or ""
        has_text = start.end() < len(start.string)
        is_dated = len(_DIGIT_GROUP.findall(stamp)) >= _MIN_DATED_GROUPS
        is_stamp = start.re is _LAYOUTS[0] or is_dated or _TIME.search(stamp) or not stamp
        if is_stamp and (name_counts[_name_of(start)] > 1 or (is_dated and has_text)):
            count += 1
    return count


def _name_of(start: "regex.Match[str]") -> str:
    return " ".join(_INVISIBLE.sub("", start["name"]).split()).rstrip(",")


def _has_time(line: str) -> bool:
    head = line[: _SEARCHED_CHARACTERS // 3]
    return bool(_TIME.search(head)) or len(_DIGIT_GROUP.findall(head)) >= _MIN_DATED_GROUPS


def looks_like_conversation(lines: Sequence[str]) -> bool:
    """Return whether a text has the short stamps and recurring names of a chat, in any layout."""
    filled = [line for line in map(str.strip, lines) if line]
    short = [line for line in filled if len(line) <= _MAX_NAME_LENGTH and line[-1] not in ".!?。"]
    stamp_count = sum(1 for line in short if _TIME.search(line))
    if stamp_count < max(_MIN_STAMPED_SHARE * len(filled), 4):
        return False
    names = Counter(line for line in short if line[0].isalpha() and not _TIME.search(line))
    recurring = [count for _, count in names.most_common(20) if count > 1]
    return len(recurring) > 1 and sum(recurring) >= stamp_count / 2
