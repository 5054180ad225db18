"""A rough key to how an English spelling sounds. It is a table, so that an export can carry it."""

import re

_START, _END = r"(?<![^\n])", r"(?![^\n])"
RULES = tuple(
    (re.compile(spelling), sound)
    for spelling, sound in (
        (r"([abd-z])(?=\1)", ""),
        (rf"{_START}(?:[kgp](?=n)|w(?=r)|p(?=s))|(?<=m)b{_END}|g(?=n{_END})|gh(?![aeiou])", ""),
        (r"ph|v", "f"),
        (r"t?ch|sh|(?<=[a-z])[sct]i(?=[aeo])", "S"),
        (r"th", "T"),
        (r"d?g(?=[eiy])", "j"),
        (r"s?c(?=[eiy])|z", "s"),
        (r"x", "ks"),
        (r"[cqg]", "k"),
        (r"d", "t"),
        (r"(?<=w)h", ""),
        (r"[hwy](?![aeiou])", ""),
        (rf"{_START}[aeiou]", "A"),
        (r"([ks])(?=\1)", ""),
        (r"[aeiou]", ""),
    )
)


def sounds_of(words: list[str]) -> list[str]:
    """A word with letters beyond ASCII has none."""
    text = "\n".join(own if own.isascii() and own.isprintable() else "" for own in words)
    for spelling, sound in RULES:
        text = spelling.sub(sound, text)
    return text.split("\n")
