"""Recognises a conversation in any layout, without telling who said what.

It has many lines with a time of day. At some fixed place beside them, a few names take turns.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

_TIME = regex.compile(r"(?<!\d)\d{1,2}[:：]\d\d(?::\d\d)?(?!\d)(?:\s?[AaPp]\.?\s?[Mm]\b)?")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_SEARCHED_CHARACTERS = 100  # Of each line.
_SEARCHED_WORDS = 4  # On each side of the time.
_MIN_STAMPS = 4
_MIN_STAMPED_SHARE = 0.05
_MAX_NAMES = 8
_MAX_NAME_LENGTH = 40
# The names account for this share of the stamps. Where they have their own lines, many programs
# leave them out while one person goes on writing.
_MIN_NAMED_SHARE = 0.9
_MIN_SHARE_ON_OWN_LINES = 0.5
_MIN_TURN_SHARE = 0.15

_Turn = tuple[str, str]  # A name, and the numbers of the date beside it.


def looks_like_conversation(lines: Sequence[str]) -> bool:
    """Return whether a text has the stamps and the recurring names of a chat."""
    heads = [line[:_SEARCHED_CHARACTERS].strip() for line in lines if line.strip()]
    times = {index: time for index, head in enumerate(heads) if (time := _TIME.search(head))}
    if len(times) < max(_MIN_STAMPS, _MIN_STAMPED_SHARE * len(heads)):
        return False
    turns_by_place: dict[tuple[str, int], list[_Turn]] = defaultdict(list)
    for index, time in times.items():
        for place, turn in _possible_names(heads, index, time):
            turns_by_place[place].append(turn)
    return any(
        _take_turns(
            turns, len(times), _MIN_SHARE_ON_OWN_LINES if side == "line" else _MIN_NAMED_SHARE
        )
        for (side, _), turns in turns_by_place.items()
    )


def _possible_names(
    heads: Sequence[str], index: int, time: "regex.Match[str]"
) -> Iterator[tuple[tuple[str, int], _Turn]]:
    """Yield each word or line near a time that may be a name, with its place."""
    before, after = time.string[: time.start()], time.string[time.end() :]
    for position, word in enumerate(_WORD.findall(after)[:_SEARCHED_WORDS]):
        yield ("after", position), (word, "")
    # These may be a diary's days of the week, which the date beside them would show.
    for position, word in enumerate(_WORD.findall(before)[:_SEARCHED_WORDS]):
        yield ("before", position), (word, day_of(before))
    for offset in (-2, -1, 1):
        line = heads[index + offset] if 0 <= index + offset < len(heads) else ""
        is_name = len(line) <= _MAX_NAME_LENGTH and not regex.search(r"[.!?。]\Z", line)
        if line and is_name and not _TIME.search(line):
            yield ("line", offset), (line, "")


def _take_turns(turns: Sequence[_Turn], stamp_count: int, min_share: float) -> bool:
    counts = Counter(name for name, _ in turns)
    names = {name for name, count in counts.most_common(_MAX_NAMES) if count > 1}
    named = [turn for turn in turns if turn[0] in names]
    change_count = sum(first != second for (first, _), (second, _) in pairwise(named))
    return (
        len(named) >= min_share * stamp_count
        and change_count >= max(2, _MIN_TURN_SHARE * len(named))
        and speak_on_one_day(named)
    )


def speak_on_one_day(turns: Sequence[_Turn]) -> bool:
    """Return whether two names ever follow each other with the same date."""
    return any(first[0] != second[0] and first[1] == second[1] for first, second in pairwise(turns))


def day_of(stamp: str) -> str:
    """Return the numbers in a stamp, apart from its time and any within a word."""
    return " ".join(regex.findall(r"(?<![a-zA-Z\d])\d+", _TIME.sub("", stamp)))
