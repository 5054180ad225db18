"""Gives English words a phonetic key, which words that sound roughly alike have in common.

The key is in the manner of Metaphone (Philips 1990). The rules are a table, so that an export can
carry them.
"""

import re

# The rules run over a text with one word on each line.
_START = r"(?<![^\n])"
_END = r"(?![^\n])"
# Silent letters, as in "knee", "write", "psalm", "lamb", "sign" and "night".
_SILENT = rf"{_START}(?:[kgp](?=n)|w(?=r)|p(?=s))|(?<=m)b{_END}|g(?=n{_END})|gh(?![aeiou])"
# Each rule replaces a spelling by its sound. A sound in capitals is safe from later rules.
RULES = tuple(
    (re.compile(spelling), sound)
    for spelling, sound in (
        (r"([abd-z])(?=\1)", ""),
        (_SILENT, ""),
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


def phonetic_keys(words: list[str]) -> list[str]:
    """Return each word's phonetic key, or "" for a word that is not ASCII."""
    # One text with a word on each line needs each rule only once.
    text = "\n".join(word if word.isascii() and word.isprintable() else "" for word in words)
    for spelling, sound in RULES:
        text = spelling.sub(sound, text)
    return text.split("\n")
