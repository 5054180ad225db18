"""Writes regular expressions and translation tables in forms that JavaScript can read."""

import re
from collections.abc import Mapping

import regex

from seqling.text import prose

# In JavaScript, \w, \d and \b know only ASCII, and \A, \Z and \X do not exist.
_WORD = r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\u200c\u200d"
_ESCAPES_INSIDE_A_CLASS = {r"\w": _WORD, r"\d": r"\p{Nd}", r"\s": r"\p{White_Space}"}
_ESCAPES_OUTSIDE_A_CLASS = {
    **{escape: f"[{members}]" for escape, members in _ESCAPES_INSIDE_A_CLASS.items()},
    r"\S": r"\P{White_Space}",
    r"\b": f"(?:(?<=[{_WORD}])(?![{_WORD}])|(?<![{_WORD}])(?=[{_WORD}]))",
    r"\A": "^",
    r"\Z": r"(?![\s\S])",
    r"\X": r"(?:\p{Regional_Indicator}{2}|[\s\S]"
    r"(?:[\p{M}\p{Emoji_Modifier}\u200c]|\u200d\p{Extended_Pictographic}?)*)",
}
_LEADING_FLAG = re.compile(r"\(\?([rsi]|V1)\)")
_SCRIPT = re.compile(r"\\p\{(Han|Hiragana|Katakana|Thai|Lao|Khmer|Myanmar|Greek|Hangul)\}")
_CLASS_DIFFERENCE = re.compile(r"\[(\[[^][]*\])--(\[[^][]*\]|\\p\{\w+\})\]")  # [[a-z]--[aeiou]]
_ESCAPE = r"\\p\{[^}]*\}|\\u[0-9a-f]{4}|\\."
# A whole character class, an escape, the opening of a group that ignores case, or one character.
_TOKEN = re.compile(rf"(?s)\[(?:\\.|[^]])+\]|{_ESCAPE}|\(\?i:|.")
# Within a character class: an escape, a range, or one character.
_CLASS_MEMBER = re.compile(rf"(?s){_ESCAPE}|.-[^]\\]|.")


def javascript_pattern(pattern: str) -> str:
    """Rewrite a Python regular expression for JavaScript to compile with the flag `u` alone.

    This covers only the syntax that seqling's patterns use. A backward search, (?r), becomes a
    forward one.
    """
    flag = ""
    if leading_flag := _LEADING_FLAG.match(pattern):
        flag = leading_flag[1]
        pattern = pattern[leading_flag.end() :]
    pattern = _CLASS_DIFFERENCE.sub(r"(?:(?!\2)\1)", pattern)
    pattern = _SCRIPT.sub(r"\\p{Script=\1}", pattern)

    tokens = []
    ignores_case_by_depth = [flag == "i"]  # For the whole pattern, then for each open group.
    for token in _TOKEN.findall(pattern):
        ignores_case = ignores_case_by_depth[-1]
        if token == "(?i:":
            ignores_case_by_depth.append(True)
            token = "(?:"
        elif token == "(":
            ignores_case_by_depth.append(ignores_case)
        elif token == ")":
            ignores_case_by_depth.pop()
        elif token == ".":
            token = r"[\s\S]" if flag == "s" else r"[^\n]"
        elif token.startswith("["):
            members = _CLASS_MEMBER.findall(token)
            token = "".join(_portable_member(member, ignores_case) for member in members)
        elif token.isalpha() and ignores_case:
            token = f"[{_portable_member(token, ignores_case)}]"
        token = _ESCAPES_OUTSIDE_A_CLASS.get(token, token)
        tokens.append(token.replace(r"\"", '"'))  # Under `u`, a needless escape is an error.
    return "".join(tokens)


def _portable_member(member: str, ignores_case: bool) -> str:
    """Rewrite one member of a character class. To ignore case, add the capitals of its letters."""
    if member.startswith("\\") or not ignores_case:
        return _ESCAPES_INSIDE_A_CLASS.get(member, member)
    first, last = member[0], member[-1]  # The ends of a range, or twice the one character.
    letters = map(chr, range(ord(first), ord(last) + 1))
    capitals = [letter.upper() for letter in letters if letter.islower()]
    return "".join(capital for capital in capitals if len(capital) == 1) + member


def exported_pattern(compiled: "re.Pattern[str] | regex.Pattern[str]") -> dict[str, str]:
    """Return a regular expression as the JSON object that the JavaScript package compiles."""
    return {"pattern": javascript_pattern(compiled.pattern)}


def exported_translation(table: Mapping[int, int | str | None]) -> dict[str, str]:
    """Return a table for `str.translate` with characters in place of its code points."""
    return {chr(code): chr(code).translate(table) for code in table}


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
