"""Writes regular expressions and translation tables in forms that JavaScript can read."""

import re
from collections.abc import Mapping

import regex

from seqling.text import prose

_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\u200c\u200d"
_IN_A_CLASS = {r"\w": _WORD, r"\d": r"\p{Nd}", r"\s": r"\p{White_Space}"}
_OUTSIDE = {
    **{escape: f"[{members}]" for escape, members in _IN_A_CLASS.items()},
    r"\S": r"\P{White_Space}",
    r"\b": f"(?:(?<=[{_WORD}])(?![{_WORD}])|(?<![{_WORD}])(?=[{_WORD}]))",
    r"\A": "^",
    r"\Z": r"(?![\s\S])",
    r"\X": r"(?:\p{Regional_Indicator}{2}|[\s\S]"
    r"(?:[\p{M}\p{Emoji_Modifier}\u200c]|\u200d\p{Extended_Pictographic}?)*)",
}
_SCRIPT = re.compile(r"\\p\{(Han|Hiragana|Katakana|Thai|Lao|Khmer|Myanmar|Greek|Hangul)\}")
_DIFFERENCE = re.compile(r"\[(\[[^][]*\])--(\[[^][]*\]|\\p\{\w+\})\]")
_ESCAPE = r"\\p\{[^}]*\}|\\u[0-9a-f]{4}|\\."
_PIECE = re.compile(rf"(?s)\[(?:\\.|[^]])+\]|{_ESCAPE}|\(\?i:|.")
_MEMBER = re.compile(rf"(?s){_ESCAPE}|.-[^]\\]|.")


def portable(pattern: str) -> str:
    """JavaScript compiles it with the flag `u`. A backward search, (?r), becomes a forward one."""
    found = re.match(r"\(\?([rsi]|V1)\)", pattern)
    flag, pattern = (found[1], pattern[found.end() :]) if found else ("", pattern)
    pattern = _SCRIPT.sub(r"\\p{Script=\1}", _DIFFERENCE.sub(r"(?:(?!\2)\1)", pattern))
    pieces, ignores_case = [], [flag == "i"]
    for piece in _PIECE.findall(pattern):
        if piece[0] == "(":
            ignores_case.append(ignores_case[-1] or piece == "(?i:")
            piece = piece.replace("i", "")
        elif piece == ")":
            ignores_case.pop()
        elif piece == ".":
            piece = r"[\s\S]" if flag == "s" else r"[^\n]"
        elif piece[0] == "[":
            piece = "".join(_member(own, ignores_case[-1]) for own in _MEMBER.findall(piece))
        elif piece.isalpha() and ignores_case[-1]:
            piece = f"[{_member(piece, True)}]"
        pieces.append(_OUTSIDE.get(piece, piece).replace(r"\"", '"'))
    return "".join(pieces)


def _member(own: str, ignores_case: bool) -> str:
    if own[0] == "\\" or not ignores_case:
        return _IN_A_CLASS.get(own, own)
    letters = map(chr, range(ord(own[0]), ord(own[-1]) + 1))
    return "".join(c.upper() for c in letters if c.islower() and len(c.upper()) == 1) + own


def exported_pattern(compiled: "re.Pattern[str] | regex.Pattern[str]") -> dict[str, str]:
    """Return a regular expression as the JSON object that the JavaScript package compiles."""
    return {"pattern": portable(compiled.pattern)}


def exported_translation(table: Mapping[int, int | str | None]) -> dict[str, str]:
    """Return a table for `str.translate` with characters in place of its code points."""
    return {
        chr(code): chr(replacement) if isinstance(replacement, int) else replacement or ""
        for code, replacement in table.items()
    }


def prose_rules() -> dict[str, object]:
    """Return the patterns that split prose into sentences, under their keys in an export."""
    return {
        "UNSPACED": exported_pattern(prose.UNSPACED),
        "SENTENCE_END": exported_pattern(prose.SENTENCE_END),
        "STRETCH": exported_pattern(prose.STRETCH),
        "ENDS_LINE": exported_pattern(prose.ENDS_LINE),
        "LAST_END": {
            "false": exported_pattern(prose.LAST_END[False]),
            "true": exported_pattern(prose.LAST_END[True]),
        },
    }
